use dryturn_report::write_timeline;
use serde_json::{Value, json};

use crate::samples::*;

fn timeline(json: Value) -> String {
    let mut written = Vec::new();
    write_timeline(&mut written, &record(json)).unwrap();
    without_colours(&written)
}

#[test]
fn words_calls_and_decisions_are_in_the_order_in_which_they_happened() {
    insta::assert_snapshot!(timeline(json!({
        "turns": [
            {
                "input": "My kettle\nleaks.",
                "steps": [{"index": 0, "text": "One moment."}, {"index": 2, "text": "Paid.\u{1b}[2J"}],
                "state": "completed",
                "answer": {"text": "Paid.\u{1b}[2J"},
            },
            {"input": "And my mug?", "state": "failed", "reason": "canceled", "detail": "by bo"},
        ],
        "trajectory": {"calls": [
            {"name": "find", "status": "ran", "result": "A-17"},
            {
                "name": "refund",
                "requested_arguments": {"pence": 4200},
                "arguments": {"pence": 900},
                "status": "ran",
                "step": 1,
                "result": "paid",
                "effects": 2,
            },
            {"name": "find", "status": "failed", "turn": 1, "step": 3, "result": "no such order"},
        ]},
        "decisions": [
            {"kind": "edit", "arguments": {"pence": 900}, "turn": 0, "call": 1, "by": "ada", "at": 0},
            {"kind": "cancel", "turn": 1, "by": "bo", "at": i64::MAX},
        ],
    })));
}

#[test]
fn an_answer_is_shown_only_if_it_adds_to_the_last_words() {
    let with_answer = |answer: Value| {
        let steps = json!([{"index": 0, "text": "Done. "}]);
        let turn = json!({"input": "Go.", "steps": steps, "state": "completed", "answer": answer});
        timeline(json!({"turns": [turn]}))
    };
    assert!(!with_answer(json!({"text": "Done."})).contains("answer"));
    assert!(with_answer(json!({"text": "Paid."})).contains("answer    Paid."));
    assert!(with_answer(json!({"text": "[1]", "data": [1]})).contains("data      [1]"));
}

#[test]
fn an_injected_fault_comes_before_the_reply_that_was_asked_for() {
    let steps = json!([{"index": 1, "text": "Done."}]);
    let written = timeline(json!({
        "turns": [
            {"input": "Go.", "steps": steps, "state": "completed"},
            {"input": "More.", "state": "failed", "reason": "model_error", "detail": "down"},
        ],
        "trajectory": {"calls": [{"name": "find", "status": "ran", "result": 1}]},
        "model_faults": [
            {"turn": 0, "step": 0, "fault": {"status": 429}},
            {"turn": 0, "step": 1, "fault": "disconnect"},
            {"turn": 1, "step": 2, "fault": "garbage", "gave_up": true},
        ],
    }));
    let mut rest = written.as_str();
    for part in [
        "429",
        "find",
        "disconnect",
        "Done.",
        "More.",
        "garbage",
        "model_error",
    ] {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("{part}: {written}"))
            .1;
    }
}

#[test]
fn json_in_a_result_is_laid_out_and_loses_nothing() {
    let shown = |result| {
        let call = json!({"name": "t", "status": "ran", "result": result});
        let record = record(json!({
            "turns": [{"input": "Hi.", "state": "parked"}],
            "trajectory": {"calls": [call]},
        }));
        let mut written = Vec::new();
        write_timeline(&mut written, &record).unwrap();
        let words = without_colours(&written);
        words.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    for (result, expected) in [
        (json!({"a": [1]}), r#"result {"a":[1]} end"#),
        (
            json!(r#"{"a": 1e400, "a": [ ], "b": "{\"é\": \"x, y\"}"}"#),
            r#"(JSON in text) { "a": 1e400, "a": [], "b": (JSON in text) { "é": "x, y" } } end"#,
        ),
        (json!("{\"cut\": "), r#"result "{"cut": " end"#),
        (json!(r#"["\ud800", 1]"#), r#""\ud800", 1] end"#),
        (json!("a\u{1b}[2J"), r#"result "a\u{1b}[2J" end"#),
    ] {
        let shown = shown(result);
        assert!(shown.contains(expected), "{shown}");
    }
    let deep = format!("{}\"a\"{}", "[".repeat(10_000), "]".repeat(10_000));
    assert!(shown(json!(deep)).contains("\"a\""));
}
