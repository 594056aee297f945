//! However the command ends, none of its programs is left.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::project::Project;

/// Starts a child, and another that leaves the group, and notes their ids and its own.
const SPAWN: &str = r#"
sleep 600 & child=$!
setsid sleep 600 & daemon=$!
echo $$ $child $daemon > $1.draft && mv $1.draft $1.pids
[ $1 = fixture ] || wait
"#;
const TOOL: &str =
    "tools: {t: {run: [sh, spawn.sh, busy]}}, script: [call: t], expect: [tool_called: t]";
const AGENT: &str = "agent: {run: [sh, spawn.sh, busy]}, expect: [contains: Hi]";
const CHECK: &str = "script: [text: Hi.], expect: [command: [sh, spawn.sh, busy]]";

pub(crate) fn eventually(what: &str, holds: impl Fn() -> bool) {
    for _ in 0..3000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it never happened that {what}");
}

fn project(scenario: &str) -> Project {
    let file = format!(
        "fixtures: {{f: {{run: [sh, spawn.sh, fixture]}}}}\n\
         scenarios: [{{name: s, fixture: f, input: Go., {scenario}}}]"
    );
    Project::with(&[("evals/spawn.sh", SPAWN), ("evals/a.eval.yaml", &file)])
}

fn start(project: &Project, command: &mut Command) -> Child {
    let child = command.stdout(Stdio::null()).spawn().unwrap();
    eventually("the programs started", || {
        project.path("evals/busy.pids").exists()
    });
    child
}

fn send(signal: &str, child: &Child) {
    let kill = format!("kill -s {signal} {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
}

/// How many of the six noted processes are running.
fn running(project: &Project) -> usize {
    let ids = project.read("evals/fixture.pids") + &project.read("evals/busy.pids");
    let is_running = |id: &&str| {
        std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
    };
    ids.split_whitespace().filter(is_running).count()
}

#[test]
fn no_signal_leaves_a_process_and_only_sigkill_loses_the_report() {
    for scenario in [TOOL, AGENT, CHECK] {
        for signal in ["INT", "TERM", "HUP", "KILL"] {
            let project = project(scenario);
            let dryturn = project.command("eval --report json=r.json");
            // The tests themselves may run under `nohup`.
            let mut command = through(&["env", "--default-signal=HUP"], &dryturn);
            let mut child = start(&project, &mut command);
            assert!(running(&project) >= 5);
            send(signal, &child);
            let status = child.wait().unwrap();
            eventually(&format!("SIG{signal} ended all of {scenario}"), || {
                running(&project) == 0
            });
            if signal != "KILL" {
                assert_eq!(status.code(), Some(1), "{signal}");
                assert_eq!(
                    project.json("r.json")["scenarios"][0]["status"],
                    "undecided"
                );
            }
        }
    }
}

#[test]
fn a_timeout_leaves_no_process() {
    for scenario in [TOOL, AGENT, CHECK] {
        let project = project(&format!("{scenario}, timeout: 2s"));
        project.run("eval").ends(1, "timed out");
        eventually("all ended", || running(&project) == 0);
    }
}

#[test]
fn under_nohup_a_hangup_stops_nothing() {
    let wait = "touch busy.pids; until [ -e go ]; do sleep 0.05; done; echo Hi";
    let file = format!(
        "scenarios: [{{name: s, input: Go., agent: {{run: [sh, -c, '{wait}']}}, expect: [contains: Hi]}}]"
    );
    let project = Project::with(&[("evals/a.eval.yaml", &file)]);
    let mut child = start(&project, &mut through(&["nohup"], &project.command("eval")));
    send("HUP", &child);
    project.write("evals/go", "");
    assert!(child.wait().unwrap().success());
}

/// `command`, as started by a program that becomes it.
fn through(launcher: &[&str], command: &Command) -> Command {
    let mut launched = Command::new(launcher[0]);
    launched
        .args(&launcher[1..])
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(command.get_current_dir().unwrap())
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    launched
}
