//! A simulated user from the command line: its cost, its recording, its key and its promotion.

use serde_json::json;

use crate::project::*;
use crate::provider::*;

const DESK: &str = "
tools:
  refund: {approval: always, returns: paid}
scenarios:
  - name: desk
    user: {goal: Get a refund., model: MODEL}
    script:
      - call: {name: ask_user, arguments: {question: Which?, response_type: single_select, options: [kettle, mug]}}
      - call: refund
      - call: {name: ask_user, arguments: {question: Why?, response_type: freeform}}
      - text: Anything else?
      - text: Goodbye.
    human: [approve: refund]
    expect: [tool_called: refund]
";

fn customer() -> Provider {
    let lines = ["Refund me: now.", "Mug", "It leaks.", "No. ###STOP###"];
    Provider::start(move |number, _| says(lines[(number - 1) % lines.len()]))
}

fn desk(provider: &Provider) -> Project {
    let file = DESK.replace("MODEL", &provider.yaml(""));
    Project::with(&[("evals/a.eval.yaml", &file)])
}

#[test]
fn its_cost_is_reported_apart_and_its_turns_are_replayed() {
    let provider = customer();
    let project = desk(&provider);
    project.run("eval --offline").ends(0, "1 skipped");
    project
        .run("eval --record tapes --report json=r.json")
        .ends(0, "users: 360 tokens in, 40 out, $0.0400");
    let report = project.json("r.json");
    assert_eq!(report["user_usage"]["input_tokens"], 360);
    assert_eq!(report["usage"], json!(null));
    let replay = "eval --offline --replay tapes --crash-sweep";
    project.run(replay).ends(0, "1 passed");
    assert_eq!(provider.requests().len(), 4);

    let changed = project.read("evals/a.eval.yaml").replace("else?", "more?");
    project.write("evals/a.eval.yaml", &changed);
    project.run(replay).ends(1, "not in the recording");
}

#[test]
fn its_turns_are_promoted_as_inputs_and_answers() {
    let provider = customer();
    let project = desk(&provider);
    let kept = "eval --keep kept --report json=r.json";
    project.run(kept).ends(0, "1 passed");
    let first = project.json("r.json")["scenarios"][0]["runs"][0].take();
    let promoted = project.run("promote kept/desk").ends(0, "").stdout;
    assert!(!promoted.contains("goal"), "{promoted}");
    project.write("evals/a.eval.yaml", &promoted);
    let offline = "eval --offline --strict --report json=r.json";
    project.run(offline).ends(0, "1 passed");
    let second = &project.json("r.json")["scenarios"][0]["runs"][0];
    assert_eq!(first["turns"], second["turns"]);
    assert_eq!(first["decisions"], second["decisions"]);
}

#[test]
fn a_dataset_fills_its_goal_which_the_agent_is_never_sent() {
    let provider = Provider::start(|_, _| says("Hello. ###STOP###"));
    let file = |goal: &str| {
        format!(
            "model: {}\nscenarios: [{{name: s, dataset: rows.csv, user: {{goal: '{goal}', max_turns: '{{{{turns}}}}'}}, script: [text: Hi.], expect: [contains: Hi]}}]",
            provider.yaml("")
        )
    };
    for (column, rows) in [("wish", "wish,turns"), ("input", "input,turns")] {
        let project = Project::with(&[
            (
                "evals/a.eval.yaml",
                &file(&format!("Get {{{{{column}}}}}.")),
            ),
            ("evals/rows.csv", &format!("{rows}\na mug,3\n")),
        ]);
        project.run("eval --report json=r.json").ends(0, "1 passed");
        let run = &project.json("r.json")["scenarios"][0]["runs"][0];
        assert_eq!(run["turns"][0]["input"], "Hello.");
        let asked = provider.requests().pop().unwrap().to_string();
        assert!(asked.contains("Get a mug."), "{asked}");
    }
}
