//! What a log has beside the messages that are understood.

use dryturn_trajectory::{CallStatus, Record, assert_trajectory, import};
use serde_json::{Value, json};

use crate::import::one;

fn refusal(transcript: &Value) -> String {
    import(&transcript.to_string()).unwrap_err().to_string()
}

fn call() -> Value {
    json!({"id": "c1", "type": "function", "function": {"name": "refund", "arguments": "{\"pence\": 5}"}})
}

fn asking() -> Value {
    json!({"role": "user", "content": "Refund me."})
}

fn calling() -> Value {
    json!({"role": "assistant", "tool_calls": [call()]})
}

fn answering_with(key: &str, value: &Value) -> Value {
    json!([asking(), {"role": "assistant", "content": "Done.", key: value}])
}

#[test]
fn a_call_in_any_shape_under_an_unknown_key_refuses_the_file() {
    for shape in [
        call(),
        json!({"type": "tool_use", "id": "1", "name": "refund", "input": {}}),
        json!({"functionCall": {"name": "refund"}}),
        json!({"toolUse": {"toolUseId": "1", "name": "refund", "input": {}}}),
        json!({"type": "tool-refund", "state": "input-streaming"}),
        json!({"type": "shell_call", "action": {"commands": ["ls"]}}),
        json!({"tool_name": "refund", "tool_kwargs": {}}),
        json!({"name": "span", "attributes": {"tool.name": "refund"}}),
        json!({"key": "gen_ai.tool.name", "value": {"stringValue": "refund"}}),
        json!({"name": "refund", "run_type": "tool"}),
        json!({"role": "tool", "content": "sent"}),
        json!({"tool_invocations": ["refund(5)"]}),
        json!({"tools_called": ["refund"]}),
        json!({"name": "refund", "input_parameters": {}}),
        json!({"action": "refund", "action_input": {}}),
        json!("{'name': 'refund', 'args': {'pence': 5}}"),
    ] {
        let nested = json!({"a": [{"b": shape}]});
        for hidden in [&shape, &nested, &json!(nested.to_string())] {
            let error = refusal(&answering_with("later", hidden));
            assert!(error.starts_with("message 2: `later"), "{hidden}: {error}");
        }
    }
}

#[test]
fn a_call_under_a_known_key_that_is_not_read_refuses_the_file() {
    for key in [
        "usage",
        "data",
        "parts",
        "response_metadata",
        "additional_kwargs",
        "output",
        "status",
        "name",
        "id",
    ] {
        let error = refusal(&answering_with(key, &json!({"held": [call()]})));
        assert!(error.contains("may be a tool call"), "{key}: {error}");
    }
    for role in ["user", "system", "tool"] {
        let error = refusal(&json!([{"role": role, "content": "Hi", "tool_calls": [call()]}]));
        assert!(
            error.contains("outside any message of the model"),
            "{error}"
        );
    }
    assert!(refusal(&answering_with("tool", &json!("refund"))).contains("its own keys"));
    let unnamed = json!([{"type": "backend_tool_call", "kind": {"tool_type": "web_search"}}]);
    assert!(refusal(&unnamed).contains("has no name"));
    let cut = json!(r#"{"tool_calls": [{"function": {"na"#);
    assert!(refusal(&answering_with("raw", &cut)).contains("`raw`"));
}

#[test]
fn bookkeeping_is_skipped() {
    let schema = json!({"type": "object", "properties": {"tool_call": {"type": "string"}}});
    for bookkeeping in [
        json!("2027-01-02T10:00:00Z"),
        json!("[1] see the note"),
        json!({"tool_calls": 3, "server_tool_use": {"web_search_requests": 0}}),
        json!([{"type": "function", "function": {"name": "refund", "parameters": schema}}]),
        json!([{"name": "refund", "description": "Pays back.", "input_schema": schema}]),
        json!({"tool_choice": {"type": "tool", "name": "refund"}}),
        json!({"user": {"id": "7", "name": "Ada", "prefs": {"dark": true}}}),
    ] {
        let run = one(&answering_with("extra", &bookkeeping));
        assert_eq!(run.text(), "Done.");
    }
}

#[test]
fn a_tools_data_and_a_copy_of_a_call_are_not_calls() {
    let run = one(&json!([
        {"role": "user", "content": call().to_string()},
        {"role": "assistant", "provider": {"tool_calls": [{"id": "c2", "function": {"name": "replay"}}]},
         "content": [{"type": "tool_use", "id": "c2", "name": "replay", "input": call()}]},
        {"role": "tool", "tool_call_id": "c2", "content": [call()], "artifact": call(),
         "provider": {"type": "tool_result", "tool_use_id": "c2"}}]));
    assert_trajectory!(run.trajectory, ["replay"]);
}

#[test]
fn calls_without_ids_are_copies_only_if_their_arguments_agree() {
    let with_block = |pence| {
        one(
            &json!([{"role": "assistant", "tool_calls": [{"name": "refund", "args": {"pence": 5}}],
            "content": [{"type": "tool_use", "name": "refund", "input": {"pence": pence}}]}]),
        )
    };
    assert_trajectory!(with_block(5).trajectory, ["refund"]);
    assert_trajectory!(with_block(6).trajectory, ["refund", "refund"]);
}

#[test]
fn a_wrapper_around_an_item_is_searched_too() {
    let wrapping = |beside| json!([asking(), {"data": {"type": "reasoning", "summary": []}, "beside": beside}]);
    assert_eq!(one(&wrapping(json!({"at": 1}))).turns.len(), 1);
    assert!(refusal(&wrapping(call())).contains("`beside`"));
}

#[test]
fn a_result_without_its_call_refuses_the_file() {
    let result =
        |id| json!({"role": "tool", "tool_call_id": id, "name": "refund", "content": "sent"});
    assert_trajectory!(
        one(&json!([calling(), result("c1")])).trajectory,
        ["refund"]
    );
    for log in [
        json!([asking(), result("c2")]),
        json!([calling(), result("c2")]),
    ] {
        assert!(refusal(&log).contains("the result for `c2` pairs with no call"));
    }
    let continued = json!({"previous_response_id": "resp_1", "input": [
        {"type": "function_call_output", "call_id": "c1", "output": "sent"}]});
    assert!(refusal(&continued).contains("continues from `previous_response_id`"));
}

#[test]
fn the_reply_beside_a_request_counts() {
    let messages = json!([asking()]);
    let choices = json!([{"index": 0, "message": calling(), "finish_reason": "tool_calls"}]);
    let braintrust = json!({"role": "assistant", "content": [{"type": "tool_call", "tool_call_id": "1",
        "tool_name": "refund", "arguments": {"type": "valid", "value": {"pence": 5}}}]});
    for log in [
        json!({"input": messages, "output": calling()}),
        json!([{"input": messages, "output": braintrust, "expected": [call(), call()]}]),
        json!({"input": messages, "output": choices, "span_attributes": {"type": "llm"}}),
        json!({"input": "Refund me.", "output": calling()}),
        json!({"messages": messages, "response": calling()}),
        json!({"messages": messages, "completion": {"choices": choices}}),
        json!({"messages": [asking(), calling()], "response": calling()}),
        json!({"request": {"messages": messages}, "response": {"choices": choices}}),
    ] {
        let run = one(&log);
        assert_eq!(run.turns[0].input, "Refund me.");
        assert_trajectory!(run.trajectory, [{"name": "refund", "arguments": {"pence": 5}}]);
    }
    assert_eq!(
        one(&json!({"messages": messages, "completion": "No."})).text(),
        "No."
    );
    let as_text = json!({"messages": messages, "completion": calling().to_string()});
    assert!(refusal(&as_text).contains("may be a tool call"));
    let second_choice =
        json!({"choices": [{"message": {"role": "assistant", "content": "No."}}, choices[0]]});
    assert!(refusal(&second_choice).contains("choice 2"));
}

#[test]
fn a_request_that_failed_is_a_failed_turn() {
    let ending =
        |error| one(&json!({"input": [asking()], "output": null, "error": error})).ending();
    assert!(ending(json!("rate limit")).contains("model_error (rate limit)"));
    assert!(ending(Value::Null).contains("completed"));
}

#[test]
fn things_with_names_are_not_calls() {
    assert_trajectory!(
        one(&json!([{"name": "a"}, {"name": "b", "args": {}, "at": 1}])).trajectory,
        ["a", "b"]
    );
    for list in [
        json!([{"name": "chat", "attributes": {"k": 1}}]),
        json!([{"name": "chat", "duration": 3}]),
        json!([{"name": "a"}, {"name": "chat", "input": {}, "span_id": "1"}]),
    ] {
        assert!(import(&list.to_string()).is_err(), "{list}");
    }
}

#[test]
fn a_result_that_is_flagged_as_an_error_is_a_failure() {
    let status = |run: Record| run.trajectory.calls[0].status;
    for (flag, expected) in [(true, CallStatus::Failed), (false, CallStatus::Ran)] {
        let mcp = json!({"content": [{"type": "text", "text": "no"}], "isError": flag});
        for result in [
            json!({"role": "tool", "content": "no", "error": flag}),
            json!({"role": "tool", "content": "no", "isError": flag}),
            json!({"role": "tool", "content": mcp}),
            json!({"role": "tool", "content": mcp.to_string()}),
            json!({"role": "user", "content": [{"type": "tool_result", "content": "no", "error": flag}]}),
        ] {
            assert_eq!(
                status(one(&json!([calling(), result]))),
                expected,
                "{result}"
            );
        }
    }
}

#[test]
fn pythons_numbers_do_not_hide_the_calls() {
    let messages = json!([{"role": "user", "content": "\"NaN\" or NaN \\"}, calling()]);
    let text =
        format!(r#"{{"score": NaN, "messages": {messages}, "range": [-Infinity, Infinity, -1]}}"#);
    assert_eq!(import(&text).unwrap(), [one(&messages)]);
    assert!(import(&text.replace(": NaN", ": Nan")).is_err());
}
