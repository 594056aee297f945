//! The logs of Claude Code and Codex.

use dryturn_trajectory::{CallStatus as S, TurnFailure};
use serde_json::{Value, json};

use crate::frameworks::{calls, ending, refusal};
use crate::import::one;

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "sessionId": "s", "message": {"role": "user", "content": content.into()}})
}

fn assistant(id: &str, block: &Value) -> Value {
    json!({"type": "assistant", "sessionId": "s", "message": {
        "id": id, "role": "assistant", "content": [block], "usage": {"input_tokens": 10, "output_tokens": 1}}})
}

fn says(text: &str) -> Value {
    assistant(text, &json!({"type": "text", "text": text}))
}

fn uses(reply: &str, tool: &str) -> Value {
    assistant(
        reply,
        &json!({"type": "tool_use", "id": tool, "name": tool, "input": {}}),
    )
}

fn result(tool: &str, is_error: bool) -> Value {
    user(
        json!([{"type": "tool_result", "tool_use_id": tool, "content": "ok", "is_error": is_error}]),
    )
}

fn with(mut line: Value, key: &str, value: impl Into<Value>) -> Value {
    line[key] = value.into();
    line
}

#[test]
fn the_lines_of_one_reply_are_one_step_and_cost_once() {
    for (second_reply, step, tokens) in [("m1", 0, 11), ("m2", 1, 22)] {
        let run = one(&json!([
            user("Hi"),
            uses("m1", "f"),
            result("f", false),
            uses(second_reply, "g")
        ]));
        assert_eq!(calls(&run), [("f", 0, S::Ran), ("g", step, S::Unknown)]);
        assert_eq!(run.trajectory.usage.unwrap().total_tokens(), tokens);
    }
}

#[test]
fn a_sub_agents_calls_count_but_not_its_words() {
    let aside = |line| with(line, "isSidechain", true);
    let progress =
        json!({"type": "progress", "data": {"type": "agent_progress", "message": uses("m3", "g")}});
    let run = one(&json!([
        user("Hi"),
        says("Bye"),
        aside(user("Look")),
        aside(uses("m2", "f")),
        progress,
        aside(says("Found"))
    ]));
    assert_eq!(calls(&run), [("f", 1, S::Unknown), ("g", 2, S::Unknown)]);
    assert_eq!((run.turns.len(), ending(&run)), (1, "Bye"));
    assert_eq!(
        ending(&one(&json!([aside(user("Look")), aside(says("Found"))]))),
        "Found"
    );
}

#[test]
fn only_a_denial_before_the_start_rejects_a_call() {
    for (kind, status) in [
        (None, S::Failed),
        (Some("user-rejected"), S::Rejected),
        (Some("interrupted"), S::InDoubt),
    ] {
        let run = one(&json!([
            uses("m1", "f"),
            with(result("f", true), "toolDenialKind", kind)
        ]));
        assert_eq!(calls(&run), [("f", 0, status)]);
    }
}

#[test]
fn an_interruption_or_an_api_error_fails_the_turn() {
    let mut filler = says("No response requested.");
    filler["message"]["model"] = "<synthetic>".into();
    let stopped = one(&json!([
        user("Hi"),
        says("We"),
        user("[Request interrupted by user]"),
        filler,
        user("<command-name>/exit")
    ]));
    assert_eq!(ending(&stopped), TurnFailure::CANCELED);
    let error = with(says("API Error"), "isApiErrorMessage", true);
    assert_eq!(
        ending(&one(&json!([user("Hi"), error]))),
        TurnFailure::MODEL_ERROR
    );
    assert_eq!(
        ending(&one(&json!([user("Hi"), error, says("Bye")]))),
        "Bye"
    );
}

#[test]
fn a_stream_ends_as_its_result_line_says() {
    let init = json!({"type": "system", "subtype": "init", "tools": ["f"]});
    let log = |last| json!([init, uses("m1", "f"), result("f", true), says("Bye"), last]);
    let success = one(&log(
        json!({"type": "result", "subtype": "success", "result": "Bye",
        "permission_denials": [{"tool_name": "f", "tool_use_id": "f", "tool_input": {}}],
        "modelUsage": {"m": {"inputTokens": 5, "cacheReadInputTokens": 90, "outputTokens": 5}}}),
    ));
    assert_eq!(
        (calls(&success), ending(&success)),
        (vec![("f", 0, S::Rejected)], "Bye")
    );
    assert_eq!(success.trajectory.usage.unwrap().total_tokens(), 100);
    let capped = one(&log(
        json!({"type": "result", "subtype": "error_max_turns"}),
    ));
    assert_eq!(ending(&capped), TurnFailure::MAX_STEPS);
    assert_eq!(
        ending(&one(&log(json!({"type": "keep_alive"})))),
        TurnFailure::CUT_OFF
    );
}

#[test]
fn an_unknown_line_is_skipped_unless_it_holds_a_call() {
    assert_eq!(
        ending(&one(
            &json!([says("Hi"), {"type": "novel", "note": {"n": 1}}])
        )),
        "Hi"
    );
    let why = refusal(&json!([says("Hi"), with(uses("m1", "f"), "type", "novel")]));
    assert!(why.contains(" 2: "), "{why}");
    let call = json!({"type": "novel", "name": "f", "arguments": {}});
    assert!(refusal(&json!([says("Hi"), call])).contains("may be a tool call"));
    assert!(refusal(&json!([function_call("g"), event(&call)])).contains("may be a tool call"));
}

fn item(payload: &Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn event(payload: &Value) -> Value {
    json!({"type": "event_msg", "payload": payload})
}

fn function_call(id: &str) -> Value {
    item(&json!({"type": "function_call", "call_id": id, "name": id, "arguments": "{}"}))
}

fn output(id: &str) -> Value {
    item(&json!({"type": "function_call_output", "call_id": id, "output": "ok"}))
}

#[test]
fn a_rollouts_token_counts_end_its_steps() {
    let tokens = json!({"input_tokens": 10, "output_tokens": 1});
    let count = event(
        &json!({"type": "token_count", "info": {"total_token_usage": tokens, "last_token_usage": tokens}}),
    );
    let run = one(&json!([
        function_call("f"),
        output("f"),
        function_call("g"),
        output("g"),
        count,
        count,
        function_call("h")
    ]));
    assert_eq!(
        calls(&run),
        [("f", 0, S::Ran), ("g", 0, S::Ran), ("h", 1, S::Unknown)]
    );
    assert_eq!(run.trajectory.usage.unwrap().total_tokens(), 11);
}

#[test]
fn a_rollouts_events_give_failures_and_the_calls_made_from_code() {
    let end = |id| {
        event(&json!({"type": "mcp_tool_call_end", "call_id": id,
        "invocation": {"server": "s", "tool": "g", "arguments": {}}, "result": {"Ok": {"isError": true}}}))
    };
    let log = |id| one(&json!([function_call("f"), end(id), output("f")]));
    assert_eq!(calls(&log("f")), [("f", 0, S::Failed)]);
    assert_eq!(
        calls(&log("inner")),
        [("f", 0, S::Ran), ("g", 0, S::Failed)]
    );
}

#[test]
fn a_rollouts_turn_ends_as_its_last_event_says() {
    let answer = item(
        &json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hi"}]}),
    );
    for (last, expected) in [
        (json!({"type": "task_complete"}), "Hi"),
        (
            json!({"type": "task_complete", "error": {"message": "down"}}),
            TurnFailure::MODEL_ERROR,
        ),
        (json!({"type": "turn_aborted"}), TurnFailure::CANCELED),
        (
            json!({"type": "agent_message", "message": "Hi"}),
            TurnFailure::CUT_OFF,
        ),
    ] {
        let run = one(&json!([
            event(&json!({"type": "task_started"})),
            answer,
            event(&last)
        ]));
        assert_eq!(ending(&run), expected);
    }
}

#[test]
fn a_rollouts_commentary_is_no_answer() {
    for (phase, expected) in [("commentary", ""), ("final_answer", "Hi")] {
        let message =
            json!({"type": "message", "role": "assistant", "phase": phase, "content": "Hi"});
        let run = one(&json!([item(&message)]));
        assert_eq!(
            (ending(&run), &*run.turns[0].steps[0].text),
            (expected, "Hi")
        );
    }
}

#[test]
fn codex_exec_gives_each_action_once_with_its_end() {
    let command = |event, id, status| json!({"type": event, "item": {"id": id, "type": "command_execution", "command": "ls", "status": status}});
    let run = one(&json!([{"type": "turn.started"},
        command("item.started", "a", "in_progress"), command("item.started", "b", "in_progress"),
        command("item.completed", "a", "failed"), command("item.completed", "b", "declined"),
        command("item.started", "c", "in_progress"),
        {"type": "turn.failed", "error": {"message": "down"}}]));
    assert_eq!(
        calls(&run),
        [
            ("shell", 0, S::Failed),
            ("shell", 0, S::Rejected),
            ("shell", 1, S::Unknown)
        ]
    );
    assert_eq!(ending(&run), TurnFailure::MODEL_ERROR);
    let why = refusal(&json!([{"type": "item.completed", "item": {"id": "a", "type": "novel"}}]));
    assert!(why.contains("`novel` may be a tool call"), "{why}");
}
