//! A run of any length, in each format that dryturn imports.

use dryturn::messages::wire::Api;
use dryturn::messages::{History, Message, Reply, Request, ToolResult};
use serde_json::{Value, json};

/// Makes a transcript of so many calls, with their results.
type Write = fn(usize) -> Value;

pub(crate) const FORMATS: [(&str, Write); 7] = [
    ("OpenAI Chat", |count| request(Api::Chat, count, false)),
    ("OpenAI Responses", |count| {
        request(Api::Responses, count, false)
    }),
    ("Anthropic Messages", |count| {
        request(Api::Messages, count, false)
    }),
    ("LangChain", langchain),
    ("OpenTelemetry", otel),
    ("ATIF", atif),
    ("dryturn's own", own),
];

/// Each call's id, arguments and result.
fn calls(count: usize) -> impl Iterator<Item = (String, Value, String)> {
    let call = |n| {
        (
            format!("call_{n}"),
            json!({"order": format!("A-{n}"), "pence": n}),
            format!("Refund {n} is paid."),
        )
    };
    (0..count).map(call)
}

pub(crate) fn request(api: Api, count: usize, stream: bool) -> Value {
    let mut history = History::default();
    history.push(Message::User("Hi.".to_owned()));
    for (id, arguments, result) in calls(count) {
        let mut reply = Reply::text("One moment.").and_call("refund", arguments);
        reply.calls[0].id = id.clone();
        history.push(Message::Assistant(reply));
        history.push(Message::Tool(ToolResult {
            call_id: id,
            content: result.into(),
            ..ToolResult::default()
        }));
    }
    let mut request = Request::new(&history);
    request.instructions = "Be kind.";
    api.request("m", request, None, stream)
}

fn langchain(count: usize) -> Value {
    let message = |class: &str, fields: Value| {
        let id = ["langchain", "schema", "messages", class];
        json!({"lc": 1, "type": "constructor", "id": id, "kwargs": fields})
    };
    let step = |(id, arguments, result)| {
        let call = json!({"id": id, "name": "refund", "args": arguments});
        [
            message("AIMessage", json!({"content": "", "tool_calls": [call]})),
            message(
                "ToolMessage",
                json!({"content": result, "tool_call_id": id}),
            ),
        ]
    };
    calls(count).flat_map(step).collect()
}

fn otel(count: usize) -> Value {
    let span = |(at, (id, arguments, result)): (usize, (String, Value, String))| {
        let attributes = [
            ("gen_ai.operation.name", "execute_tool"),
            ("gen_ai.tool.name", "refund"),
            ("gen_ai.tool.call.id", &id),
            ("gen_ai.tool.call.arguments", &arguments.to_string()),
            ("gen_ai.tool.call.result", &result),
        ]
        .map(|(key, text)| json!({"key": key, "value": {"stringValue": text}}));
        json!({
            "traceId": "1",
            "spanId": id,
            "name": "execute_tool refund",
            "startTimeUnixNano": (2 * at).to_string(),
            "endTimeUnixNano": (2 * at + 1).to_string(),
            "attributes": attributes,
        })
    };
    let spans: Value = calls(count).enumerate().map(span).collect();
    json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
}

fn atif(count: usize) -> Value {
    let step = |(id, arguments, result)| {
        let call = json!({"tool_call_id": id, "function_name": "refund", "arguments": arguments});
        let observation = json!({"results": [{"source_call_id": id, "content": result}]});
        json!({"source": "agent", "message": "", "tool_calls": [call], "observation": observation})
    };
    json!({"schema_version": "ATIF-v1.6", "steps": calls(count).map(step).collect::<Value>()})
}

fn own(count: usize) -> Value {
    let call = |(_, arguments, result)| {
        json!({
            "name": "refund",
            "arguments": arguments,
            "status": "ran",
            "result": result,
        })
    };
    json!({"calls": calls(count).map(call).collect::<Value>()})
}
