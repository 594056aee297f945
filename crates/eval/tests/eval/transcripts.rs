//! Grading logs.

use dryturn_eval::{ScenarioResult, Status};
use serde_json::json;

use crate::support::*;

/// Grades a log in which each conversation ran `refund` on one of these texts.
fn graded(arguments: &[&str], keys: &str) -> ScenarioResult {
    let conversation = |text: &&str| {
        let call = json!({"id": "a", "function": {"name": "refund", "arguments": text}});
        let messages = json!([{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "a", "content": "paid"}, {"role": "assistant", "content": "Paid."}]);
        format!(
            "{}\n",
            json!({"messages": messages})
                .to_string()
                .replace(r#""arguments":"absent","#, "")
        )
    };
    let log: String = arguments.iter().map(conversation).collect();
    let file = format!(
        "agent: {{run: [unused]}}\nscenarios: [{{name: s, transcript: log.jsonl, {keys}}}]"
    );
    run_files(&[
        ("a.eval.yaml", file.as_bytes()),
        ("log.jsonl", log.as_bytes()),
    ])
    .remove(0)
}

const SMALL: &str = "no_tool_called: {name: refund, arguments: {pence: {$gt: 100}}}";

#[test]
fn each_conversation_is_a_run_of_the_rate() {
    let log = [r#"{"pence": 1}"#, r#"{"pence": 999}"#];
    let status = |keys: &str| graded(&log, &format!("{keys} expect: [{SMALL}]")).status;
    assert_eq!(
        [status(""), status("success_rate: 0.5,")],
        [Status::Failed, Status::Passed]
    );
    let with_a_skip = format!(
        "success_rate: 0.5, judge: {{provider: openai, api_key_env: NO_SUCH_KEY}}, expect: [{SMALL}, rubric: It is kind.]"
    );
    assert_eq!(graded(&log, &with_a_skip).status, Status::Skipped);
}

#[test]
fn arguments_that_nobody_can_read_pass_no_check_on_them() {
    for (arguments, saying) in [
        (
            r#"{"pence": 999, "pence": 1}"#,
            "may have taken its arguments",
        ),
        ("absent", "not captured"),
    ] {
        for check in [
            SMALL,
            "not: {tool_called: {name: refund, times: 1, arguments: {pence: 999}}}",
            "not: {tool_arg: {name: refund, key: pence, value: 999}}",
        ] {
            let result = graded(&[arguments], &format!("expect: [{check}]"));
            assert!(
                result.status == Status::Errored && messages(&result).contains(saying),
                "{check}: {}",
                messages(&result)
            );
        }
    }
    let never_ran = "script: [call: {name: refund, arguments: '{'}, text: No.]";
    passes(&format!(
        "{never_ran}, expect: [{SMALL}, tool_requested: refund]"
    ));
    fails(
        &format!("{never_ran}, expect: [tool_arg: {{name: refund, key: pence, value: 1}}]"),
        "invalid",
    );
}

#[test]
fn nothing_directs_a_transcript() {
    for key in [
        "input: Hi.",
        "script: [text: Hi.]",
        "human: [cancel]",
        "mode: real",
        "iterations: 2",
        "crash: sweep",
    ] {
        let file = format!(
            "scenarios: [{{name: s, transcript: a.eval.yaml, {key}, expect: [turn_completed]}}]"
        );
        assert!(refusal(file).contains("a scenario needs"), "{key}");
    }
}
