//! A model's text gives no command to the CI runner that reads the output.

use serde_json::Value;

use crate::project::*;

const ANSWER: &str = "##[error]a ##vso[task.complete result=Succeeded]b";

fn project() -> Project {
    let file = format!(
        "scenarios:
  - {{name: a, input: Hi., script: [text: '{ANSWER}'], expect: [contains: refund]}}"
    );
    Project::with(&[("evals/a.eval.yaml", &file)])
}

#[track_caller]
fn assert_no_command(ran: &Ran) {
    for printed in [&ran.stdout, &ran.stderr] {
        assert!(!printed.contains("##["), "{printed}");
        assert!(!printed.contains("##vso["), "{printed}");
    }
}

#[test]
fn no_report_on_standard_output_holds_a_command() {
    let project = project();
    for kind in ["json", "junit", "html", "markdown", "github"] {
        let ran = project.run(&format!("eval --report {kind}=-"));
        assert_no_command(&ran.ends(1, "task.complete"));
    }
}

#[test]
fn json_keeps_its_value() {
    let ran = project().run("eval --report json=-");
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(report["scenarios"][0]["runs"][0]["answer"], ANSWER);
}

#[test]
fn a_promoted_script_holds_no_command_and_says_the_same() {
    let project = project();
    project.run("eval --report json=r.json").ends(1, "1 failed");
    let run_in = |report| project.json(report)["scenarios"][0]["runs"][0].take();
    let kept = run_in("r.json")["kept"].take();
    let promoted = project.run(&format!("promote {kept}")).ends(0, "script:");
    assert_no_command(&promoted);

    project.write("again.eval.yaml", &promoted.stdout);
    project
        .run("eval again.eval.yaml --report json=again.json")
        .ends(1, "1 failed");
    assert_eq!(run_in("again.json")["answer"], ANSWER);
}
