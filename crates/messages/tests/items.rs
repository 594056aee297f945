//! Every kind of item and block that a provider can send, live and in a request.
#![allow(clippy::unwrap_used)]

use dryturn_messages::wire::{Api, Incoming};
use dryturn_messages::{History, Message, Reply, Request, ToolCall};
use serde_json::{Value, json};

fn live(output: Value) -> Result<Reply, String> {
    let body = json!({"status": "completed", "output": output});
    let reply = Api::Responses.reply_from_json(&body.to_string());
    reply.map_err(|error| error.message)
}

fn incoming(input: Value, tools: Value) -> Result<Incoming, String> {
    let body = json!({"model": "m", "input": input, "tools": tools});
    Incoming::read(Api::Responses, &body.to_string())
}

fn described(calls: &[ToolCall]) -> Vec<String> {
    let describe = |call: &ToolCall| format!("{} {} {}", call.id, call.name, call.arguments);
    calls.iter().map(describe).collect()
}

fn said(phase: &str, text: &str) -> Value {
    let content = json!([{"type": "output_text", "text": text}]);
    json!({"type": "message", "role": "assistant", "phase": phase, "content": content})
}

fn user() -> Value {
    json!({"role": "user", "content": "Go."})
}

#[test]
fn a_built_in_tool_that_the_agent_runs_is_offered_called_and_answered() {
    let search = json!({"type": "tool_search", "execution": "client"});
    let video = json!({"type": "video_read", "execution": "client"});
    let custom = json!({"type": "custom", "name": "sql"});
    let computer = json!({"type": "computer_use_preview"});
    for (tool, name, arguments, kind) in [
        (
            json!({"type": "shell"}),
            "shell",
            json!({"commands": ["ls"]}),
            "shell_call",
        ),
        (
            json!({"type": "local_shell"}),
            "local_shell",
            json!({"command": ["ls"], "env": {}, "type": "exec"}),
            "local_shell_call",
        ),
        (
            json!({"type": "apply_patch"}),
            "apply_patch",
            json!({"path": "a", "type": "delete_file"}),
            "apply_patch_call",
        ),
        (
            json!({"type": "computer"}),
            "computer",
            json!({"actions": [{"type": "wait"}]}),
            "computer_call",
        ),
        (
            computer,
            "computer",
            json!({"type": "wait"}),
            "computer_call",
        ),
        (
            search,
            "tool_search",
            json!({"goal": "refunds"}),
            "tool_search_call",
        ),
        (
            video,
            "video_metadata",
            json!({"video_id": "v"}),
            "video_metadata_call",
        ),
        (
            custom,
            "sql",
            json!({"input": "select 1"}),
            "custom_tool_call",
        ),
    ] {
        let asked = incoming(json!([user()]), json!([tool])).unwrap();
        assert_eq!(asked.tools[0].name, name);
        let mut scripted = Reply::call(name, arguments);
        scripted.calls[0].id = "c".to_owned();
        let response: Value = serde_json::from_str(&asked.respond(&scripted)).unwrap();
        let call = &response["output"][0];
        assert_eq!(call["type"], kind);
        assert_eq!(live(json!([call])).unwrap().calls, scripted.calls);

        let unanswered = incoming(json!([user(), call]), json!([tool])).unwrap_err();
        assert!(unanswered.contains("has no result"), "{unanswered}");
        let output_kind = format!("{kind}_output").replace("search_call", "search");
        let output = json!({"type": output_kind, "call_id": "c", "output": "done"});
        incoming(json!([user(), call, output]), json!([tool])).unwrap();
    }
}

#[test]
fn a_shell_command_that_fails_is_an_error() {
    for (outcome, is_error) in [
        (json!({"type": "exit", "exit_code": 0}), false),
        (json!({"type": "exit", "exit_code": 2}), true),
        (json!({"type": "timeout"}), true),
    ] {
        let input = json!([
            {"type": "shell_call", "call_id": "c", "action": {"commands": ["make"]}},
            {"type": "shell_call_output", "call_id": "c", "output": [{"outcome": outcome}]},
        ]);
        let asked = incoming(input, json!([])).unwrap();
        let last = asked.history.messages().last();
        assert!(matches!(last, Some(Message::Tool(result)) if result.is_error == is_error));
    }
}

#[test]
fn what_the_provider_runs_is_kept_apart_and_needs_no_result() {
    let container = json!({"type": "container_reference", "container_id": "k"});
    let output = json!([
        {"type": "shell_call", "call_id": "s", "action": {"commands": []}, "environment": container},
        {"type": "image_generation_call", "id": "i", "action": "edit", "status": "completed"},
        {"type": "mcp_approval_request", "id": "m", "name": "refund", "arguments": "{}"},
        {"type": "program", "id": "p", "call_id": "q", "code": "lookup()", "fingerprint": "f"},
        {"type": "additional_tools", "role": "critic", "tools": []},
    ]);
    let reply = live(output.clone()).unwrap();
    assert_eq!(reply.calls, []);
    let expected = [
        r#"s shell {"commands":[]}"#,
        r#"i image_generation {"action":"edit"}"#,
        "m refund {}",
    ];
    assert_eq!(described(&reply.hosted_calls), expected);
    incoming(output, json!([])).unwrap();
}

#[test]
fn tools_in_a_namespace_or_found_by_a_search_are_known() {
    let function = |name| json!({"type": "function", "name": name});
    let tools = json!([{"type": "namespace", "name": "crm", "tools": [function("lookup")]}]);
    let input = json!([
        user(),
        {"type": "tool_search_call", "id": "a", "call_id": null, "execution": "server", "arguments": {}},
        {"type": "tool_search_output", "id": "b", "call_id": null, "tools": [function("refund")]},
    ]);
    let asked = incoming(input, tools).unwrap();
    let names: Vec<_> = asked.tools.iter().map(|tool| &tool.name).collect();
    assert_eq!(names, ["lookup", "refund"]);
    let response = asked.respond(&Reply::call("lookup", json!({})).and_call("refund", json!({})));
    let response: Value = serde_json::from_str(&response).unwrap();
    assert_eq!(response["output"][0]["namespace"], "crm");
    assert_eq!(response["output"][1].get("namespace"), None);
}

#[test]
fn commentary_is_not_the_answer_and_is_sent_back() {
    let output = json!([said("commentary", "Checking."), said("final_answer", "No.")]);
    let reply = live(output.clone()).unwrap();
    assert_eq!(reply.text, "No.");
    assert_eq!(reply.said(), "Checking.\nNo.");
    let mut history = History::default();
    history.push(Message::Assistant(reply));
    let next = Api::Responses.request("m", Request::new(&history), None, false);
    assert_eq!(next["input"], output);
    assert_eq!(
        live(json!([said("commentary", "Checking.")])).unwrap().text,
        ""
    );
}

#[test]
fn an_unknown_type_in_a_live_reply_is_an_error() {
    let body = |api, part: Value| match api {
        Api::Responses => {
            json!({"output": [{"type": "message", "role": "assistant", "content": [part]}]})
        }
        Api::Messages => json!({"role": "assistant", "content": [part]}),
        _ => json!({"choices": [{"message": {"role": "assistant", "content": [part]}}]}),
    };
    for api in [Api::Responses, Api::Messages, Api::Chat] {
        let read = |part| api.reply_from_json(&body(api, part).to_string());
        assert_eq!(
            read(json!({"type": "text", "text": "Hi."})).unwrap().text,
            "Hi."
        );
        for kind in ["teleport", "teleport_call", "teleport_tool_use"] {
            let error = read(json!({"type": kind, "name": "go"})).unwrap_err();
            assert!(error.message.contains(kind), "{error}");
        }
    }
    let error = live(json!([{"type": "teleport_call", "call_id": "c"}])).unwrap_err();
    assert!(
        error.contains("`teleport_call` is not a known type"),
        "{error}"
    );
}

#[test]
fn chat_calls_custom_tools_and_older_functions_as_they_were_offered() {
    for (offer, written) in [
        (
            json!({"tools": [{"type": "custom", "custom": {"name": "sql"}}]}),
            "/tool_calls/0/custom/input",
        ),
        (
            json!({"functions": [{"name": "sql"}]}),
            "/function_call/arguments",
        ),
    ] {
        let mut body = offer;
        body["messages"] = json!([user()]);
        let asked = Incoming::read(Api::Chat, &body.to_string()).unwrap();
        assert_eq!(asked.tools[0].name, "sql");
        let response = asked.respond(&Reply::call("sql", json!({"input": "select 1"})));
        let value: Value = serde_json::from_str(&response).unwrap();
        assert!(
            value["choices"][0]["message"].pointer(written).is_some(),
            "{value}"
        );
        let reply = Api::Chat.reply_from_json(&response).unwrap();
        assert_eq!(
            described(&reply.calls),
            [r#"call_0 sql {"input":"select 1"}"#]
        );
    }
}

#[test]
fn a_call_in_a_later_choice_is_never_dropped() {
    let text = json!({"role": "assistant", "content": "No."});
    let call = json!({"id": "c", "function": {"name": "refund", "arguments": "{}"}});
    let calling = json!({"role": "assistant", "tool_calls": [call]});
    let body = |key: &str, second: &Value| {
        let choice = |index, said| json!({"index": index, key: said, "finish_reason": "stop"});
        json!({"choices": [choice(0, &text), choice(1, second)]}).to_string()
    };
    let read = |second| Api::Chat.reply_from_json(&body("message", second));
    assert_eq!(read(&text).unwrap().text, "No.");
    let why = read(&calling).unwrap_err().message;
    assert!(why.contains("choice 2: it has a tool call"), "{why}");

    let events = format!("data: {}\n\n", body("delta", &calling));
    let streamed = Api::Chat.reply_from_events(&events).unwrap();
    assert_eq!(described(&streamed.calls), ["c refund {}"]);
}

#[test]
fn iterations_that_anthropic_leaves_out_are_counted_once() {
    for (kind, tokens, used_another_model) in [
        ("message", 15, false),
        ("compaction", 1135, false),
        ("advisor_message", 1135, true),
    ] {
        let iteration = json!({
            "type": kind, "input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 20
        });
        let usage = json!({"input_tokens": 10, "output_tokens": 5, "iterations": [iteration]});
        let message = json!({"role": "assistant", "content": [], "usage": usage});
        let events = [
            json!({"type": "message_start", "message": message}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}),
            json!({"type": "message_stop"}),
        ];
        let events = events.map(|event| format!("data: {event}\n\n")).concat();
        let whole = Api::Messages.reply_from_json(&message.to_string());
        for reply in [whole, Api::Messages.reply_from_events(&events)] {
            let reply = reply.unwrap();
            assert_eq!(reply.usage.unwrap().total_tokens(), tokens, "{kind}");
            let billing = reply.billing.unwrap_or_default();
            assert_eq!(billing.used_another_model, used_another_model, "{kind}");
        }
    }
}
