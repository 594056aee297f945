//! Turns and calls that a log shows not to have ended well, each beside one that did.

use dryturn_trajectory::{CallStatus, Record, TurnState, import};
use serde_json::{Value, json};

fn run(log: &Value) -> Record {
    import(&log.to_string()).unwrap().remove(0)
}

fn completes(log: &Value) -> bool {
    matches!(
        run(log).turns.last().unwrap().state,
        TurnState::Completed { .. }
    )
}

fn status(log: &Value) -> CallStatus {
    run(log).trajectory.calls[0].status
}

/// A log for each place in which a reason can stand.
fn logs_ending_in(reason: &str) -> Vec<Value> {
    let reply = json!({"role": "assistant", "content": "Sent."});
    let mut logs = vec![
        json!({"choices": [{"message": reply, "finish_reason": reason}]}),
        json!({"choices": [{"message": reply, "finish_reason": reason, "stop_reason": "###"}]}),
        json!({"message": reply, "done_reason": reason}),
        json!({"output": [reply], "status": reason}),
    ];
    for key in [
        "finish_reason",
        "finishReason",
        "stop_reason",
        "stopReason",
        "done_reason",
        "status",
    ] {
        logs.push(json!([{"type": "ai", "content": "Sent.", "response_metadata": {key: reason}}]));
        logs.push(json!([{"role": "assistant", "content": "Sent.", key: reason}]));
        logs.push(json!({"messages": [reply], key: reason}));
    }
    logs
}

#[test]
fn only_a_known_good_reason_completes_a_turn() {
    for reason in [
        "length",
        "model_length",
        "cancelled",
        "queued",
        "in_progress",
        "incomplete",
        "novel",
    ] {
        for log in logs_ending_in(reason) {
            assert!(!completes(&log), "{log}");
        }
    }
    for reason in [
        "",
        "stop",
        "end_turn",
        "eos",
        "tool-calls",
        "completed",
        "COMPLETE",
        "stopstop",
    ] {
        for log in logs_ending_in(reason) {
            assert!(completes(&log), "{log}");
        }
    }
}

#[test]
fn a_refusal_in_langchains_kwargs_fails_the_turn() {
    let log =
        |why: Value| json!([{"type": "ai", "content": "", "additional_kwargs": {"refusal": why}}]);
    assert!(!completes(&log(json!("I cannot."))));
    assert!(completes(&log(Value::Null)));
}

#[test]
fn an_interrupted_adk_reply_fails_the_turn() {
    let content = json!({"role": "model", "parts": [{"text": "Your ref"}]});
    let log = |flag: bool| json!([{"author": "clerk", "invocationId": "1", "content": content, "interrupted": flag}]);
    assert!(!completes(&log(true)));
    assert!(completes(&log(false)));
}

fn call_and_output(output: &str) -> [Value; 2] {
    [
        json!({"type": "function_call", "call_id": "1", "name": "pay", "arguments": "{}"}),
        json!({"type": "function_call_output", "call_id": "1", "output": output}),
    ]
}

#[test]
fn a_frameworks_fixed_texts_give_a_call_its_status() {
    for (output, expected) in [
        ("The tool call was denied.", CallStatus::Rejected),
        (
            "User rejected the tool call for `pay` with reason: no",
            CallStatus::Rejected,
        ),
        (
            "User rejected the tool call for `ship`, says the ticket.",
            CallStatus::Ran,
        ),
        (
            "No card\n\nFix the errors and try again.",
            CallStatus::Failed,
        ),
        (
            "Error: no card\n Please fix your mistakes.",
            CallStatus::Failed,
        ),
        (
            "Tool call limit exceeded. Do not call 'pay' again.",
            CallStatus::Failed,
        ),
        ("Tool execution was not approved.", CallStatus::Rejected),
        (
            "An error occurred while running the tool.",
            CallStatus::Failed,
        ),
        (
            "An error occurred while running the tool. Please try again.",
            CallStatus::Failed,
        ),
        (
            "Tool execution was not approved. So says the ticket.",
            CallStatus::Ran,
        ),
    ] {
        assert_eq!(
            status(&json!(call_and_output(output))),
            expected,
            "{output}"
        );
    }
}

#[test]
fn codexs_outputs_give_a_call_its_status() {
    for (output, expected) in [
        ("exec command rejected by user", CallStatus::Rejected),
        (
            r#"{"output":"","metadata":{"exit_code":2}}"#,
            CallStatus::Failed,
        ),
        (
            r#"{"output":"","metadata":{"exit_code":0}}"#,
            CallStatus::Ran,
        ),
        (
            "Exit code: 2\nWall time: 1 seconds\nOutput:\n",
            CallStatus::Failed,
        ),
        (
            "Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n",
            CallStatus::Failed,
        ),
        (
            "Exit code: 0\nOutput:\nExit code: 2\nOutput:\n",
            CallStatus::Ran,
        ),
    ] {
        let lines =
            call_and_output(output).map(|item| json!({"type": "response_item", "payload": item}));
        assert_eq!(status(&json!(lines)), expected, "{output}");
    }
}

#[test]
fn an_interrupted_claude_code_command_is_in_doubt() {
    let call = json!({"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "Bash", "input": {}}]});
    let result = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": ""}]});
    let log = |flag: bool| {
        json!([
            {"type": "assistant", "sessionId": "s", "message": call},
            {"type": "user", "sessionId": "s", "message": result, "toolUseResult": {"interrupted": flag}},
        ])
    };
    assert_eq!(status(&log(true)), CallStatus::InDoubt);
    assert_eq!(status(&log(false)), CallStatus::Ran);
}

#[test]
fn an_interrupted_graph_is_parked_with_its_open_call_in_doubt() {
    let reply = json!({"type": "ai", "content": "", "tool_calls": [{"id": "1", "name": "pay", "args": {}}]});
    let paused = json!({"messages": [reply], "__interrupt__": [{"value": "Pay?"}]});
    assert_eq!(status(&paused), CallStatus::InDoubt);
    assert!(matches!(run(&paused).turns[0].state, TurnState::Parked));
    let not_paused = json!({"messages": [reply], "__interrupt__": []});
    assert_eq!(status(&not_paused), CallStatus::Unknown);
    assert!(completes(&not_paused));
}

#[test]
fn an_error_of_anthropics_own_tool_fails_the_call() {
    let log = |kind: &str| {
        json!([{"role": "assistant", "content": [
            {"type": "server_tool_use", "id": "1", "name": "web_fetch", "input": {}},
            {"type": "web_fetch_tool_result", "tool_use_id": "1", "content": {"type": kind}},
        ]}])
    };
    assert_eq!(
        status(&log("web_fetch_tool_result_error")),
        CallStatus::Failed
    );
    assert_eq!(status(&log("web_fetch_result")), CallStatus::Ran);
}

#[test]
fn agent_frameworks_fixed_denial_rejects_the_call() {
    let call = json!({"type": "function_call", "call_id": "1", "name": "pay", "arguments": "{}"});
    let log = |result: &str| {
        json!([
            {"role": "assistant", "contents": [call]},
            {"role": "tool", "contents": [{"type": "function_result", "call_id": "1", "result": result}]},
        ])
    };
    let denial = "Error: Tool call invocation was rejected by user.";
    assert_eq!(status(&log(denial)), CallStatus::Rejected);
    assert_eq!(status(&log("Paid.")), CallStatus::Ran);
}
