//! Standard output and standard error that cannot be written.

use std::fs::File;
use std::process::Stdio;

use crate::project::Project;

fn full() -> Stdio {
    File::options()
        .write(true)
        .open("/dev/full")
        .unwrap()
        .into()
}

fn closed() -> Stdio {
    let (_, writer) = std::io::pipe().unwrap();
    writer.into()
}

/// Commands that print on standard output, with their usual exit codes.
const PRINTING: [(&str, i32); 12] = [
    ("eval --tag good", 0),
    ("eval --report json=r.json", 1),
    ("eval --resume", 1),
    ("eval --list", 0),
    ("report r.json", 1),
    ("compare r.json r.json", 0),
    ("show .dryturn/runs/paid-but-it-s-wrong", 0),
    ("promote .dryturn/runs/paid-but-it-s-wrong", 0),
    ("trajectory .dryturn/runs/paid-but-it-s-wrong/run.json", 0),
    ("schema", 0),
    ("completions bash", 0),
    ("--help", 0),
];
const REFUSED: [(&str, i32); 2] = [("eval missing.yaml", 2), ("--no-such-flag", 2)];

fn code(project: &Project, arguments: &str, stdout: Stdio, stderr: Stdio) -> Option<i32> {
    let mut command = project.command(arguments);
    command
        .stdout(stdout)
        .stderr(stderr)
        .status()
        .unwrap()
        .code()
}

#[test]
fn a_full_stderr_or_a_closed_pipe_changes_no_exit_code() {
    let project = Project::desk();
    for (arguments, usual) in PRINTING.into_iter().chain(REFUSED) {
        assert_eq!(
            code(&project, arguments, Stdio::null(), full()),
            Some(usual),
            "{arguments}"
        );
        assert_eq!(
            code(&project, arguments, closed(), closed()),
            Some(usual),
            "{arguments}"
        );
    }
    assert_eq!(
        code(&project, "eval --report json=-", closed(), closed()),
        Some(1)
    );
}

#[test]
fn output_that_is_lost_to_a_full_disk_is_exit_2() {
    let project = Project::desk();
    for (arguments, _) in PRINTING {
        assert_eq!(
            code(&project, arguments, full(), full()),
            Some(2),
            "{arguments}"
        );
    }
    for kind in ["json", "junit", "html", "markdown", "github"] {
        let to_stdout = format!("eval --report {kind}=-");
        assert_eq!(
            code(&project, &to_stdout, full(), Stdio::null()),
            Some(2),
            "{kind}"
        );
        let to_file = format!("eval --report {kind}=/dev/full");
        assert_eq!(
            code(&project, &to_file, Stdio::null(), Stdio::null()),
            Some(2),
            "{kind}"
        );
    }
}
