//! Logs with the items of the Responses API that are not calls to functions.

use dryturn_trajectory::{CallStatus, Record, TurnState};
use serde_json::{Value, json};

use crate::import::one;

fn calls(record: &Record) -> Vec<(&str, CallStatus)> {
    let calls = record.trajectory.calls.iter();
    calls
        .map(|call| (call.name.as_str(), call.status))
        .collect()
}

#[test]
fn built_in_tools_and_those_in_a_namespace_are_called() {
    let lookup = json!({"type": "function", "name": "lookup"});
    let record = one(&json!({
        "tools": [{"type": "namespace", "name": "crm", "tools": [lookup]}, {"type": "apply_patch"}],
        "input": [
            {"role": "user", "content": "Go."},
            {"type": "tool_search_call", "call_id": "s", "execution": "client", "arguments": {}},
            {"type": "tool_search_output", "call_id": "s", "tools": [lookup]},
            {"type": "program", "call_id": "p", "code": "lookup()", "fingerprint": "f"},
            {"type": "function_call", "call_id": "f", "name": "lookup", "namespace": "crm", "arguments": "{}"},
            {"type": "function_call_output", "call_id": "f", "output": "found"},
            {"type": "program_output", "call_id": "p", "result": "found", "status": "completed"},
            {"type": "apply_patch_call", "call_id": "a", "status": "completed", "operation": {"path": "x"}},
            {"type": "apply_patch_call_output", "call_id": "a", "status": "failed"},
            {"type": "shell_call", "call_id": "b", "status": "completed", "action": {"commands": []}},
        ],
    }));
    let expected = [
        ("tool_search", CallStatus::Ran),
        ("lookup", CallStatus::Ran),
        ("apply_patch", CallStatus::Failed),
        ("shell", CallStatus::Unknown),
    ];
    assert_eq!(calls(&record), expected);
    assert_eq!(record.tools.unwrap(), ["lookup", "apply_patch"]);
}

#[test]
fn an_mcp_call_that_needed_approval_is_one_call() {
    let request =
        json!({"type": "mcp_approval_request", "id": "r", "name": "refund", "arguments": "{}"});
    let answer = |approve| json!({"type": "mcp_approval_response", "approval_request_id": "r", "approve": approve});
    let call = json!({"type": "mcp_call", "id": "c", "approval_request_id": "r", "name": "refund", "arguments": "{}", "output": "ok"});
    assert_eq!(
        calls(&one(&json!([request, answer(true), call]))),
        [("refund", CallStatus::Ran)]
    );
    assert_eq!(
        calls(&one(&json!([request, answer(false)]))),
        [("refund", CallStatus::Failed)]
    );
}

#[test]
fn commentary_is_a_step_and_no_answer() {
    for (phase, is_answer) in [("commentary", false), ("final_answer", true)] {
        let said: Value = json!({"role": "assistant", "phase": phase, "content": "Refunding."});
        let record = one(&json!([{"role": "user", "content": "Go."}, said]));
        let turn = &record.turns[0];
        assert_eq!(turn.steps[0].text, "Refunding.");
        assert_eq!(
            matches!(turn.state, TurnState::Completed { answer: Some(_) }),
            is_answer
        );
    }
}
