//! One conversation in each format, and texts that are none.

use dryturn_trajectory::{
    CallStatus as S, Record, Trajectory, assert_trajectory, import, refute_trajectory,
};
use serde_json::{Value, json};

pub(crate) fn one(transcript: &Value) -> Record {
    let [run] = import(&transcript.to_string()).unwrap().try_into().unwrap();
    run
}

fn formats() -> Vec<Value> {
    let (text, args) = (r#"{"n":1}"#, json!({"n": 1}));
    let langchain = [
        json!({"type": "human", "content": "Hi"}),
        json!({"type": "ai", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": args}],
               "tool_calls": [{"id": "a", "name": "f", "args": args}, {"id": "b", "name": "g", "args": {}}]}),
        json!({"type": "tool", "tool_call_id": "a", "content": "ok", "status": "success"}),
        json!({"type": "ai", "content": "Bye"}),
    ];
    vec![
        json!([
            {"role": "system", "content": "Be kind."},
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": null, "tool_calls": [
                {"id": "a", "type": "function", "function": {"name": "f", "arguments": text}},
                {"id": "b", "type": "function", "function": {"name": "g", "arguments": ""}}]},
            {"role": "tool", "tool_call_id": "a", "content": "ok"},
            {"role": "assistant", "content": "Bye"}]),
        json!([
            {"role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "f", "arguments": text},
            {"type": "function_call", "id": "fc_2", "call_id": "b", "name": "g", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "a", "output": "ok"},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Bye"}]}]),
        json!([
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": [
                {"type": "thinking", "thinking": "Hm."},
                {"type": "tool_use", "id": "a", "name": "f", "input": args},
                {"type": "tool_use", "id": "b", "name": "g", "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": "ok"}]}]},
            {"role": "assistant", "content": [{"type": "text", "text": "Bye"}]}]),
        langchain.iter().map(|message| json!({"type": message["type"], "data": message})).collect(),
        langchain.iter().map(|message| json!({"lc": 1, "type": "constructor", "id": ["langchain", "Any"], "kwargs": message})).collect(),
        langchain.into_iter().collect(),
    ]
}

#[test]
fn every_format_and_wrapping_gives_the_same_run() {
    let atif = json!({"schema_version": "ATIF-v1.7", "steps": [
        {"source": "user", "message": "Hi"},
        {"source": "agent", "message": "", "observation": {"results": [{"source_call_id": "a", "content": "ok"}, {"content": "reset"}]},
         "tool_calls": [{"tool_call_id": "a", "function_name": "f", "arguments": {"n": 1}}, {"tool_call_id": "b", "function_name": "g", "arguments": {}}]},
        {"source": "agent", "message": "Bye"}]});
    let reference = one(&atif);
    let calls: Vec<_> = reference
        .trajectory
        .calls
        .iter()
        .map(|call| {
            (
                call.to_string(),
                call.status,
                call.step,
                call.result.clone(),
            )
        })
        .collect();
    assert_eq!(
        calls,
        [
            ("f {\"n\":1}".into(), S::Ran, 0, Some("ok".into())),
            ("g {}".into(), S::Unknown, 0, None)
        ]
    );
    assert_eq!(
        (
            &*reference.turns[0].input,
            &*reference.answer().unwrap().text
        ),
        ("Hi", "Bye")
    );

    for messages in formats() {
        let lines: String = messages
            .as_array()
            .unwrap()
            .iter()
            .map(|message| format!("{message}\r\n\r\n"))
            .collect();
        for text in [
            format!("\u{feff}{messages:#}"),
            json!({"model": "m", "messages": messages}).to_string(),
            json!({"input": messages}).to_string(),
            lines,
        ] {
            let mut runs = import(&text).unwrap();
            // Only some of them have a system prompt.
            runs[0].instructions = reference.instructions.clone();
            assert_eq!(runs, std::slice::from_ref(&reference), "{text}");
        }
    }
    assert_eq!(one(&json!(reference)), reference);
    assert_eq!(
        one(&json!(reference.trajectory)).trajectory,
        reference.trajectory
    );
}

#[test]
fn a_file_of_several_conversations_is_several_runs() {
    let line = json!({"messages": formats()[0]});
    for text in [format!("{line}\n{line}"), json!([line, line]).to_string()] {
        assert_eq!(import(&text).unwrap().len(), 2);
        assert!(
            text.parse::<Trajectory>()
                .unwrap_err()
                .to_string()
                .contains("2 runs")
        );
    }
}

fn calling(id: &str, name: &str, arguments: &str) -> Value {
    json!({"role": "assistant", "tool_calls": [{"id": id, "function": {"name": name, "arguments": arguments}}]})
}

#[test]
fn broken_or_ambiguous_arguments_make_an_invalid_call_that_is_kept() {
    let anthropic = r#"[{"role": "assistant", "content": [{"type": "tool_use", "name": "f", "input": {"p": 9999, "p": 1}}]}]"#;
    for text in [
        json!([calling("1", "f", "{\"a\":")]).to_string(),
        json!([calling("1", "f", r#"{"p": 9999, "p": 1}"#)]).to_string(),
        anthropic.to_owned(),
    ] {
        let trajectory: Trajectory = text.parse().unwrap();
        assert_eq!(trajectory.calls[0].status, S::Invalid);
        refute_trajectory!(trajectory, [{"name": "f", "arguments": {}}]);
    }
    let ran_anyway =
        one(&json!([calling("1", "f", "{\"a\":"), {"role": "tool", "content": "paid"}]));
    assert_trajectory!(ran_anyway.trajectory, ["f"]);
}

#[test]
fn a_result_pairs_with_the_nearest_open_call() {
    for id in ["", "same"] {
        let result = |content| json!({"role": "tool", "tool_call_id": id, "content": content});
        let run = one(&json!([
            calling(id, "a", ""),
            calling(id, "b", ""),
            result("to b"),
            calling(id, "c", ""),
            result("to c"),
            result("to a")
        ]));
        assert!(
            run.trajectory
                .calls
                .iter()
                .all(|call| call.result == Some(format!("to {}", call.name).into())),
            "{run:?}"
        );
    }
}

#[test]
fn responses_give_their_usage_errors_and_hosted_calls() {
    let anthropic = one(&json!([
        {"role": "assistant", "type": "message", "content": [{"type": "tool_use", "id": "1", "name": "drop_db", "input": {}}],
         "usage": {"input_tokens": 3, "cache_read_input_tokens": 100, "output_tokens": 7}},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "is_error": true, "content": "denied"}]}]));
    assert_eq!(
        (
            anthropic.trajectory.usage.unwrap().total_tokens(),
            anthropic.trajectory.calls[0].status
        ),
        (110, S::Failed)
    );

    let responses = one(
        &json!({"object": "response", "usage": {"input_tokens": 5, "output_tokens": 1}, "output": [
        {"type": "web_search_call", "id": "w", "status": "completed", "action": {"query": "rain"}},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Wet."}]}]}),
    );
    assert_trajectory!(responses.trajectory, [{"name": "web_search", "arguments": {"query": "rain"}}]);
    assert_eq!(
        (
            responses.trajectory.usage.unwrap().total_tokens(),
            &*responses.answer().unwrap().text
        ),
        (6, "Wet.")
    );

    let cut = one(
        &json!({"choices": [{"finish_reason": "length", "message": {"role": "assistant", "content": "The tot"}}]}),
    );
    assert!(cut.answer().is_none() && cut.ending().contains("cut_off"));
}

#[test]
fn what_is_no_transcript_is_an_error_and_never_an_empty_run() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    for (text, cause) in [
        ("", "no messages"),
        ("[]", "the list is empty"),
        ("{}", "no known kind"),
        ("42", "is no transcript"),
        ("[1, 2]", "message 1"),
        ("name,arguments\n", "not JSON"),
        (r#"{"messages": []}"#, "no messages"),
        (r#"{"input": "Hi", "output": "Bye"}"#, "no messages"),
        (r#"{"resourceSpans": []}"#, "no span"),
        (
            r#"[{"role": "user", "content": "Hi"}, {"role": "wizard"}]"#,
            "message 2: `wizard` is not a known role",
        ),
        (
            r#"[{"role": "assistant", "content": [{"novelToolUse": {"name": "f"}}]}]"#,
            "may be a tool call",
        ),
        (
            r#"[{"role": "assistant", "tool_calls": [{"id": "1"}]}]"#,
            "has no name",
        ),
        ("{\"role\": \"user\"}\n{\"event\": 1}", "line 2"),
        ("{\"role\": \"user\"}\n{\"role\": ", "line 2"),
        (&deep, "too deeply"),
    ] {
        let error = import(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text:.80}: {error}");
    }
}
