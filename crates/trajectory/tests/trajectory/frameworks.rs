//! The message logs of agent frameworks.

use dryturn_trajectory::{CallStatus as S, Record, TurnFailure, TurnState, import, import_file};
use serde_json::{Value, json};

use crate::import::one;

/// Each call's name, step and status.
pub(crate) fn calls(run: &Record) -> Vec<(&str, usize, S)> {
    let calls = run.trajectory.calls.iter();
    calls
        .map(|call| (&*call.name, call.step, call.status))
        .collect()
}

/// The last turn's answer, or else why it has none.
pub(crate) fn ending(run: &Record) -> &str {
    match run.state().unwrap() {
        TurnState::Failed(failure) => &failure.reason,
        TurnState::Parked => "parked",
        _ => run.text(),
    }
}

pub(crate) fn refusal(log: &Value) -> String {
    import(&log.to_string()).unwrap_err().to_string()
}

#[test]
fn every_sample_gives_the_same_run() {
    let files = "bedrock.json rig.json vercel_model.json vercel_ui.json vercel_v4.json \
        llamaindex.json agent_framework.json agent_framework_dotnet.json pydantic_ai.json \
        claude_code.jsonl codex_rollout.jsonl codex_exec.jsonl";
    for file in files.split(' ') {
        let [run] = import_file(format!("tests/logs/{file}"))
            .unwrap()
            .try_into()
            .unwrap();
        assert_eq!(
            calls(&run),
            [("lookup", 0, S::Ran), ("refund", 1, S::Ran)],
            "{file}"
        );
        assert_eq!((run.turns.len(), ending(&run)), (1, "Refunded."), "{file}");
        let refund = &run.trajectory.calls[1];
        assert_eq!(refund.arguments.object().unwrap()["pence"], 4200, "{file}");
        if file != "codex_exec.jsonl" {
            assert_eq!(run.turns[0].input, "Refund order A-17.", "{file}");
            assert_eq!(refund.result, Some(json!("sent")), "{file}");
        }
    }
}

#[test]
fn a_bedrock_exchange_gives_its_errors_tools_tokens_and_stop() {
    let request = one(
        &json!({"toolConfig": {"tools": [{"toolSpec": {"name": "f", "inputSchema": {"json": {}}}}]}, "messages": [
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "a", "name": "f", "input": {}}}]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "a", "content": [], "status": "error"}}]}]}),
    );
    assert_eq!(calls(&request), [("f", 0, S::Failed)]);
    assert_eq!(request.tools.unwrap(), ["f"]);
    for (stop, expected) in [
        ("end_turn", "Hi"),
        ("max_tokens", TurnFailure::CUT_OFF),
        ("guardrail_intervened", TurnFailure::REFUSED),
        ("content_filtered", TurnFailure::REFUSED),
        ("malformed_tool_use", TurnFailure::MODEL_ERROR),
        ("malformed_model_output", TurnFailure::MODEL_ERROR),
    ] {
        let run = one(
            &json!({"output": {"message": {"role": "assistant", "content": [{"text": "Hi"}]}},
            "stopReason": stop, "usage": {"inputTokens": 5, "cacheReadInputTokens": 20, "outputTokens": 1}}),
        );
        assert_eq!(ending(&run), expected, "{stop}");
        assert_eq!(run.trajectory.usage.unwrap().input_tokens, 25);
    }
}

#[test]
fn a_vercel_result_says_whether_the_call_ran() {
    for (output, status) in [
        (
            json!({"type": "json", "value": {"type": "error-text"}}),
            S::Ran,
        ),
        (json!({"type": "error-text", "value": "down"}), S::Failed),
        (json!({"type": "error-json", "value": {}}), S::Failed),
        (json!({"type": "execution-denied"}), S::Rejected),
    ] {
        let run = one(&json!({"messages": [
            {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "a", "toolName": "f", "input": {}}]},
            {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "a", "toolName": "f", "output": output}]}]}));
        assert_eq!(calls(&run), [("f", 0, status)], "{output}");
    }
}

#[test]
fn a_vercel_approval_holds_its_call_until_it_is_given() {
    let request = json!({"role": "assistant", "content": [
        {"type": "tool-call", "toolCallId": "a", "toolName": "f", "input": {}},
        {"type": "tool-approval-request", "approvalId": "p", "toolCallId": "a"}]});
    let waiting = one(&json!([request]));
    assert_eq!(
        (calls(&waiting), ending(&waiting)),
        (vec![("f", 0, S::Pending)], "parked")
    );
    for (approved, status) in [(true, S::Unknown), (false, S::Rejected)] {
        let run = one(&json!([request, {"role": "tool", "content": [
            {"type": "tool-approval-response", "approvalId": "p", "approved": approved}]}]));
        assert_eq!(calls(&run), [("f", 0, status)]);
    }
}

#[test]
fn each_state_of_a_vercel_ui_call_has_its_status() {
    let log = |state: &str, approved: Option<bool>| {
        json!([{"role": "assistant", "parts": [
        {"type": "tool-result", "toolCallId": "a", "state": state, "input": {}, "approval": {"id": "p", "approved": approved}}]}])
    };
    for (state, approved, status) in [
        ("output-available", None, S::Ran),
        ("output-error", None, S::Failed),
        ("output-denied", Some(false), S::Rejected),
        ("input-available", None, S::Unknown),
        ("approval-requested", None, S::Pending),
        ("approval-responded", Some(true), S::Unknown),
        ("approval-responded", Some(false), S::Rejected),
    ] {
        assert_eq!(
            calls(&one(&log(state, approved))),
            [("result", 0, status)],
            "{state}"
        );
    }
    assert_eq!(
        ending(&one(&log("input-streaming", None))),
        TurnFailure::CUT_OFF
    );
    assert!(refusal(&log("novel", None)).contains("part 1: `novel`"));
}

#[test]
fn a_vercel_step_keeps_its_calls_together_and_counts_each_once() {
    let invocation =
        |id| json!({"state": "result", "toolCallId": id, "toolName": id, "args": {}, "result": 1});
    let run = one(&json!([{"role": "assistant", "content": "Bye",
        "toolInvocations": [invocation("f"), invocation("g")],
        "parts": [
            {"type": "step-start"},
            {"type": "tool-invocation", "toolInvocation": invocation("f")},
            {"type": "text", "text": "And"},
            {"type": "tool-invocation", "toolInvocation": invocation("g")},
            {"type": "step-start"},
            {"type": "text", "text": "Bye"}]}]));
    assert_eq!(calls(&run), [("f", 0, S::Ran), ("g", 0, S::Ran)]);
    assert_eq!(ending(&run), "Bye");
}

fn pydantic_run(kind: &str, mut result: Value) -> Record {
    result["tool_name"] = "f".into();
    result["tool_call_id"] = "a".into();
    one(&json!([
        {"kind": "response", "parts": [{"part_kind": kind, "tool_name": "f", "tool_call_id": "a", "args": "{\"n\":1}"}]},
        {"kind": "request", "parts": [result]}]))
}

#[test]
fn each_outcome_in_pydantic_ai_has_its_status() {
    for (result, status) in [
        (json!({"part_kind": "tool-return"}), S::Ran),
        (
            json!({"part_kind": "retry-prompt", "content": "Again"}),
            S::Failed,
        ),
        (
            json!({"part_kind": "tool-return", "outcome": "denied"}),
            S::Rejected,
        ),
        (
            json!({"part_kind": "tool-return", "outcome": "interrupted"}),
            S::InDoubt,
        ),
        (
            json!({"part_kind": "tool-return", "outcome": "retried", "retry": {"cause": "model_retry"}}),
            S::Failed,
        ),
        (
            json!({"part_kind": "tool-return", "outcome": "retried", "retry": {"cause": "unknown_tool"}}),
            S::Invalid,
        ),
    ] {
        assert_eq!(
            calls(&pydantic_run("tool-call", result)),
            [("f", 0, status)]
        );
    }
    let built_in = pydantic_run(
        "builtin-tool-call",
        json!({"part_kind": "builtin-tool-return"}),
    );
    assert_eq!(calls(&built_in), [("f", 0, S::Ran)]);
}

#[test]
fn pydantic_ai_has_an_answer_only_once_it_accepts_one() {
    let run = pydantic_run(
        "tool-call",
        json!({"part_kind": "tool-return", "content": "Final result processed."}),
    );
    assert_eq!(run.answer().unwrap().data, Some(json!({"n": 1})));

    let reply = |state| json!({"kind": "response", "state": state, "parts": [{"part_kind": "text", "content": "Hi"}]});
    let retry =
        json!({"kind": "request", "parts": [{"part_kind": "retry-prompt", "content": "Again"}]});
    let rejected = one(&json!([reply("complete"), retry]));
    assert_eq!(ending(&rejected), TurnFailure::INVALID_ANSWER);
    let retried = one(&json!([reply("complete"), retry, reply("complete")]));
    assert_eq!((retried.turns.len(), ending(&retried)), (1, "Hi"));
    assert_eq!(
        ending(&one(&json!([reply("incomplete")]))),
        TurnFailure::CUT_OFF
    );
}

#[test]
fn rig_gives_older_calls_the_providers_calls_and_failures() {
    let log = |stop| {
        json!([
        {"role": "assistant", "content": [{"id": "a", "function": {"name": "f", "arguments": {}}}]},
        {"role": "user", "content": [{"type": "toolresult", "id": "a", "content": [], "is_error": true}]},
        {"role": "assistant", "content": [{"type": "opaque", "item": {"type": "web_search_call", "id": "b", "status": "completed"}},
            {"type": "text", "text": "Hi"}], "stop": stop}])
    };
    let run = one(&log(json!("stop")));
    assert_eq!(
        calls(&run),
        [("f", 0, S::Failed), ("web_search", 1, S::Ran)]
    );
    assert_eq!(ending(&run), "Hi");
    assert_eq!(ending(&one(&log(json!("length")))), TurnFailure::CUT_OFF);
    assert_eq!(
        ending(&one(&log(json!({"error": "down"})))),
        TurnFailure::MODEL_ERROR
    );
}

#[test]
fn llamaindex_counts_a_call_once_wherever_it_is_listed() {
    let listed =
        |id| json!({"id": id, "type": "function", "function": {"name": id, "arguments": "{}"}});
    let run = one(
        &json!([{"role": "assistant", "additional_kwargs": {"tool_calls": [listed("f"), listed("g")]},
        "blocks": [{"block_type": "tool_call", "tool_call_id": "f", "tool_name": "f", "tool_kwargs": {}}]}]),
    );
    assert_eq!(calls(&run), [("f", 0, S::Unknown), ("g", 0, S::Unknown)]);
    let older = one(
        &json!([{"role": "assistant", "additional_kwargs": {"tool_calls": [listed("f")]}, "blocks": []}]),
    );
    assert_eq!(calls(&older), [("f", 0, S::Unknown)]);
}

#[test]
fn an_agent_framework_approval_is_one_call_with_its_outcome() {
    let call = json!({"$type": "functionCall", "callId": "a", "name": "f", "arguments": {}});
    let request = json!({"role": "assistant", "contents": [{"$type": "toolApprovalRequest", "toolCall": call}]});
    assert_eq!(calls(&one(&json!([request]))), [("f", 0, S::Pending)]);
    for (approved, status) in [(true, S::Ran), (false, S::Rejected)] {
        let run = one(&json!([request,
            {"role": "user", "contents": [{"$type": "toolApprovalResponse", "approved": approved, "toolCall": call}]},
            {"role": "assistant", "contents": [call]},
            {"role": "tool", "contents": [{"$type": "functionResult", "callId": "a", "result": "ok"}]}]));
        assert_eq!((run.turns.len(), calls(&run)), (1, vec![("f", 0, status)]));
    }
}

#[test]
fn an_agent_framework_response_or_session_is_a_run() {
    let messages = json!([{"role": "assistant", "contents": [
        {"type": "shell_tool_call", "call_id": "a", "commands": ["ls"]},
        {"type": "shell_tool_result", "call_id": "a", "exception": "down"},
        {"type": "text", "text": "Hi"}]}]);
    let session = one(
        &json!({"type": "session", "session_id": "s", "state": {"in_memory": {"messages": messages}}}),
    );
    assert_eq!(
        (calls(&session), ending(&session)),
        (vec![("shell", 0, S::Failed)], "Hi")
    );
    let response = one(
        &json!({"type": "agent_response", "messages": messages, "finish_reason": "length",
        "usage_details": {"input_token_count": 3, "output_token_count": 1}}),
    );
    assert_eq!(ending(&response), TurnFailure::CUT_OFF);
    assert_eq!(response.trajectory.usage.unwrap().total_tokens(), 4);
}

#[test]
fn an_unknown_part_is_skipped_unless_it_may_be_a_call() {
    let log =
        |part| json!([{"role": "assistant", "contents": [{"type": "text", "text": "Hi"}, part]}]);
    assert_eq!(
        ending(&one(&log(json!({"type": "novel", "colour": "red"})))),
        "Hi"
    );
    let why = refusal(&log(json!({"type": "novel", "name": "f", "arguments": {}})));
    assert!(why.contains("message 1: content 2"), "{why}");
    let why = refusal(&log(json!({"type": "function_result", "call_id": "a"})));
    assert!(why.contains("pairs with no call"), "{why}");
}
