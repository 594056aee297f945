//! Chat Completions requests.

use serde_json::{Value, json};

use crate::wire::Api;
use crate::wire::format::RequestOptions;
use crate::wire::openai::{arguments_text, is_strict, result_text};
use crate::wire::request::{finish, native, system_prompt};
use crate::{Message, Reply, Request, ToolCall, ToolSpec};

pub(super) fn write(request: Request<'_>, options: RequestOptions<'_>) -> Value {
    let mut body = json!({
        "messages": messages(request),
        "max_completion_tokens": options.max_tokens,
        "response_format": request.answer_schema.map(response_format),
    });
    if options.stream {
        body["stream_options"] = json!({"include_usage": true});
    }
    let tools = request.tools.iter().copied().map(tool).collect();
    finish(body, tools, options)
}

fn messages(request: Request<'_>) -> Vec<Value> {
    let mut messages = Vec::new();
    if let Some(prompt) = system_prompt(request) {
        messages.push(json!({"role": "system", "content": prompt}));
    }
    for message in request.history.messages() {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => messages.extend(assistant_messages(reply)),
            Message::Tool(result) => messages.push(json!({
                "role": "tool",
                "tool_call_id": result.call_id,
                "content": result_text(result),
            })),
        }
    }
    messages
}

pub(super) fn assistant_messages(reply: &Reply) -> Vec<Value> {
    if let Some(messages) = native(reply, Api::Chat) {
        return messages;
    }
    let mut message = json!({"role": "assistant", "content": reply.whole_text()});
    if !reply.calls.is_empty() {
        message["tool_calls"] = reply.calls.iter().map(tool_call).collect();
    }
    vec![message]
}

fn tool_call(call: &ToolCall) -> Value {
    json!({
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": arguments_text(call)},
    })
}

fn tool(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.object_schema(),
        },
    })
}

fn response_format(schema: &Value) -> Value {
    json!({
        "type": "json_schema",
        "json_schema": {"name": "answer", "schema": schema, "strict": is_strict(schema)},
    })
}
