//! Programs outlive the thread that started them, and not the test binary.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::time::Duration;

use dryturn_bridge::process::run;

const AS_PARENT: &str = "WATCHDOG_TEST_PARENT";
const TEST: &str = "watchdog::a_killed_test_binary_leaves_no_grandchild";

/// Starts a grandchild from a thread that then ends, prints its id, and waits to be killed.
fn be_the_parent() {
    let start = || {
        let mut shell = tokio::process::Command::new("sh");
        // With no variables, only its group can lead to it.
        shell.args(["-c", "env -i sleep 600 >/dev/null 2>&1 & echo $!"]);
        let runtime = tokio::runtime::Runtime::new().unwrap();
        runtime.block_on(run(shell, b"")).unwrap()
    };
    let finished = std::thread::spawn(start).join().unwrap();
    eprint!("{}", finished.stdout);
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn a_killed_test_binary_leaves_no_grandchild() {
    if std::env::var_os(AS_PARENT).is_some() {
        return be_the_parent();
    }
    let mut parent = Command::new(std::env::current_exe().unwrap())
        .args([TEST, "--exact", "--nocapture"])
        .env(AS_PARENT, "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut printed = BufReader::new(parent.stderr.take().unwrap()).lines();
    let grandchild: u32 = printed.next().unwrap().unwrap().parse().unwrap();
    let is_running = || {
        std::thread::sleep(Duration::from_millis(50));
        let stat = std::fs::read_to_string(format!("/proc/{grandchild}/stat"));
        stat.is_ok_and(|stat| !stat.contains(") Z"))
    };
    assert!(is_running());
    parent.kill().unwrap();
    parent.wait().unwrap();
    assert!((0..600).any(|_| !is_running()));
}
