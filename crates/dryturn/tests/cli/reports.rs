//! Where `--report` writes. What each report says is tested in `dryturn-report`.

use dryturn::report::Kind;

use crate::project::*;

#[test]
fn every_kind_is_in_the_help_and_is_written_on_failure() {
    let project = Project::desk();
    for kind in Kind::ALL {
        let name = kind.name();
        project.run("eval --help").ends(0, name);
        project
            .run(&format!("eval --report {name}=out/{name}"))
            .ends(1, "1 passed, 1 failed");
        let written = project.read(&format!("out/{name}"));
        assert!(written.contains("refund never to start"), "{written}");
    }
}

#[test]
fn a_report_on_standard_output_has_it_to_itself() {
    let ran = Project::desk()
        .run("eval --report json=-")
        .ends(1, "1 passed, 1 failed");
    let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(report["summary"]["failed"], 1);
}

#[test]
fn a_report_with_nowhere_to_go_stops_the_command_before_any_run() {
    let project = Project::desk();
    for (flags, cause) in [
        ("--report json=", "expected KIND=FILE"),
        ("--report json=a --report html=a", "two reports"),
        ("--report json=evals", "the report evals cannot be written"),
    ] {
        let ran = project.run(&format!("eval {flags}")).ends(2, cause);
        assert_eq!(ran.stdout, "");
    }
    assert!(!project.path("a").exists());
}

#[test]
fn each_status_is_counted_and_an_undecided_scenario_alone_exits_1() {
    let file = "scenarios:
  - {name: good, input: Hi., script: [text: Hello.], expect: [equals: Hello.]}
  - {name: bad, input: Hi., script: [text: No.], expect: [equals: Hello.]}
  - {name: broken, input: Hi., script: [text: Hi.], expect: [sql: {query: SELECT x, equals: 1}]}
  - {name: live, mode: real, input: Hi., expect: [equals: Hello.]}
  - name: few
    iterations: 2
    success_rate: 0.8
    confidence: 0.95
    input: Hi.
    script: [text: Hello.]
    expect: [equals: Hello.]";
    let project = Project::with(&[("evals/a.eval.yaml", file)]);
    project
        .run("eval")
        .ends(1, "1 passed, 1 failed, 1 errored, 1 undecided, 1 skipped");
    project.run("eval --name few").ends(1, "1 undecided");
}

#[test]
fn a_stored_report_keeps_what_was_left_out_and_the_flags_to_repeat() {
    let project = Project::desk();
    let flags = "--iterations 2 --max-cost 1.5 --offline --strict";
    let live = project.run(&format!("eval --name wrong {flags} --report json=r.json"));
    for ran in [live, project.run("report r.json")] {
        ran.ends(1, "left out: 1 of 2 scenarios, by tag or name")
            .ends(1, &format!("wrong\" {flags}\n"));
    }
}
