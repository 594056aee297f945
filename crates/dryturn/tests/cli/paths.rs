use serde_json::{Value, json};

use crate::project::*;

fn log(calls: &[(&str, Value)]) -> String {
    let call = |(name, arguments): &(&str, Value)| json!({"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": arguments.to_string()}}]});
    json!({"messages": calls.iter().map(call).collect::<Vec<_>>()}).to_string()
}

fn logs() -> Project {
    let lookup = ("lookup", json!({"q": "$any"}));
    let refund = ("refund", json!({"pence": 5}));
    Project::with(&[
        ("logs/good.json", &log(&[lookup.clone(), refund.clone()])),
        ("logs/swapped.json", &log(&[refund, lookup])),
    ])
}

#[test]
fn match_takes_a_transcript_a_list_or_a_golden() {
    let project = logs();
    project.write("own.json", &project.run("trajectory logs/good.json").stdout);
    project.write(
        "list.yaml",
        "- lookup\n- {name: refund, arguments: {pence: {$lt: 9}}}",
    );
    project.write(
        "list.json",
        r#"[{"name": "lookup"}, {"name": "refund", "arguments": {"pence": "$any"}}]"#,
    );
    project
        .run("match logs/good.json golden.json")
        .ends(2, "golden.json: No such file");
    project
        .run("match logs/good.json golden.json --update-goldens")
        .ends(0, "");
    for expected in [
        "logs/good.json",
        "own.json",
        "list.yaml",
        "list.json",
        "golden.json",
    ] {
        project
            .run(&format!("match logs/good.json {expected}"))
            .ends(0, "the calls match");
        project
            .run(&format!("match logs/swapped.json {expected}"))
            .ends(1, "out of order");
        project
            .run(&format!(
                "match logs/swapped.json {expected} --mode unordered"
            ))
            .ends(0, "");
    }
    project.write(
        "other.json",
        &log(&[
            ("lookup", json!({"q": "x"})),
            ("refund", json!({"pence": 5})),
        ]),
    );
    project
        .run("match other.json logs/good.json")
        .ends(1, "q: expected \"$any\", got \"x\"");
    project
        .run("match other.json logs/good.json --update-goldens")
        .ends(2, "is not a golden");
    project
        .run("trajectory list.yaml")
        .ends(2, "list.yaml: it is not JSON");
}

#[test]
fn a_glob_of_logs_is_graded_with_the_same_checks() {
    let project = logs();
    let scenario = |rest| {
        project.write(
            "a.eval.yaml",
            &format!("scenarios: [{{name: logs, {rest}}}]"),
        )
    };
    scenario("transcript: logs/*.json, expect: [always_before: [lookup, refund]]");
    project
        .run("eval a.eval.yaml --report json=r.json")
        .ends(1, "logs/swapped.json");
    assert_eq!(project.json("r.json")["scenarios"][0]["rate"]["value"], 0.5);

    scenario("transcript: logs/*.jsonl, expect: [no_tool_called]");
    project.run("eval a.eval.yaml").ends(2, "no file matches");
    scenario("transcript: a.eval.yaml, expect: [no_tool_called]");
    project.run("eval a.eval.yaml").ends(1, "1 errored");
    project.write(
        "tools.json",
        r#"{"tools": [{"name": "refund"}], "messages": [{"role": "assistant", "content": "Hi"}]}"#,
    );
    scenario("transcript: tools.json, expect: [no_tool_called: refnud]");
    project
        .run("eval a.eval.yaml")
        .ends(1, "did you mean `refund`?");
}

#[test]
fn only_the_flag_writes_a_golden_and_only_from_a_good_run() {
    let project = Project::with(&[]);
    let scenario = |pence, id, check| {
        let script = format!("[call: {{name: pay, arguments: {{pence: {pence}, id: {id}}}}}]");
        let expect = format!("[golden: {{file: pay.json, vary: [id]}}, {check}]");
        project.write("evals/a.eval.yaml", &format!("scenarios: [{{name: s, tools: {{pay: {{returns: 1}}}}, input: Go., script: {script}, expect: {expect}}}]"));
    };
    scenario(5, 1, "no_tool_called");
    project
        .run("eval --update-goldens")
        .ends(1, "there is no such golden");
    scenario(5, 1, "turn_completed");
    project.run("eval").ends(1, "there is no such golden");
    assert!(!project.path("evals/pay.json").exists());

    project.run("eval --update-goldens").ends(0, "");
    let written = project.read("evals/pay.json");
    scenario(5, 2, "turn_completed");
    project.run("eval --update-goldens").ends(0, "");
    scenario(6, 2, "turn_completed");
    project.run("eval").ends(1, "pence: expected 5, got 6");
    assert_eq!(project.read("evals/pay.json"), written);
}
