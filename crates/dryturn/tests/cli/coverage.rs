use serde_json::{Value, json};

use crate::project::Project;

const DESK: &str = "
fixtures:
  shop: {sql: 'CREATE TABLE refunds (pence INTEGER CHECK (pence > 0))'}
tools:
  lookup: {effect: idempotent, returns: 1}
  idle: {returns: 1}
  refund:
    effect: transactional
    approval: {when: {pence: {$gt: 2500}}}
    sql: INSERT INTO refunds VALUES (:pence)
scenarios:
  - name: reviewed
    fixture: shop
    input: Go.
    script:
      - call: {name: refund, arguments: {pence: 3000}}
      - call: {name: refund, arguments: {pence: 4000}}
      - call: {name: refund, arguments: {pence: 0}}
      - text: Done.
    human: [approve: refund, reject: refund]
    expect: [tool_failed: refund]
  - name: stubbed
    tools: {refund: {sql: SELECT :pence}}
    input: Go.
    script: [call: lookup, call: {name: refund, arguments: {pence: 1}}, text: Done.]
    expect: [tool_called: refund]
";

fn desk() -> Project {
    Project::with(&[("evals/desk.eval.yaml", DESK)])
}

/// A report's coverage, without the counts that are 0.
fn coverage(project: &Project, report: &str) -> Value {
    let mut coverage = project.json(report)["coverage"].take();
    for counts in coverage.as_object_mut().unwrap().values_mut() {
        let counts = counts.as_object_mut().unwrap();
        counts.retain(|_, count| *count != 0);
    }
    coverage
}

fn of_one_pass() -> Value {
    json!({
        "idle": {},
        "lookup": {"stub_ran": 1},
        "refund": {"ran": 1, "failed": 1, "stub_ran": 1, "parked": 2, "approved": 1, "rejected": 1},
    })
}

#[test]
fn every_tool_is_counted_and_printed_when_asked_for() {
    let project = desk();
    let plain = project.run("eval --report json=a.json").ends(0, "2 passed");
    assert!(!plain.stdout.contains("idle"));
    assert_eq!(coverage(&project, "a.json"), of_one_pass());
    project.run("eval --coverage").ends(0, "\nidle ");
}

#[test]
fn shards_add_up() {
    let project = desk();
    project.run("eval --shard 1/2 --report json=1.json");
    project.run("eval --shard 2/2 --report json=2.json");
    project
        .run("report 1.json 2.json --coverage --report json=a.json")
        .ends(0, "\nidle ");
    assert_eq!(coverage(&project, "a.json"), of_one_pass());
}

#[test]
fn resumed_runs_count_once() {
    let broken = "  - {name: broken, input: Go., script: [text: No.], \
                  expect: [sql: {query: SELECT * FROM nowhere, equals: 1}]}\n";
    // Only runs that are dear to make again are saved, as those with a program are.
    let dear = DESK.replace("idle: {returns: 1}", "idle: {run: [cat]}");
    let project = Project::with(&[("evals/desk.eval.yaml", &format!("{dear}{broken}"))]);
    project
        .run("eval --iterations 2 --report json=whole.json")
        .ends(1, "1 errored");
    project
        .run("eval --iterations 2 --resume --report json=a.json")
        .ends(1, "resumed from an earlier command");
    assert_eq!(coverage(&project, "a.json")["refund"]["approved"], 2);
    assert_eq!(
        coverage(&project, "a.json"),
        coverage(&project, "whole.json")
    );
}

#[test]
fn a_tool_is_swept_only_if_a_run_was_killed_in_it() {
    let project = desk();
    let swept = |flag: &str| {
        let command = format!("eval --name stubbed {flag} --report json=a.json");
        project.run(&command).ends(0, "1 passed");
        let coverage = coverage(&project, "a.json");
        ["idle", "lookup", "refund"].map(|tool| coverage[tool].get("swept").is_some())
    };
    assert_eq!(swept("--crash-sweep"), [false, true, true]);
    assert_eq!(swept("--crash-point 1"), [false; 3]);
}
