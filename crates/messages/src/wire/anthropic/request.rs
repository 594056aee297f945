//! Requests to the Messages API.

use serde_json::{Value, json};

use super::schema;
use crate::wire::Api;
use crate::wire::format::RequestOptions;
use crate::wire::request::{arguments_object, finish, native, system_prompt};
use crate::{Message, Reply, Request, ToolResult, ToolSpec, json_text};

/// What stands for a blank message, which the API refuses.
const BLANK: &str = "(empty)";
/// The API has no default of its own.
const DEFAULT_MAX_TOKENS: u32 = 8192;

pub(super) fn write(request: Request<'_>, options: RequestOptions<'_>) -> Value {
    let body = json!({
        "system": system_prompt(request),
        "messages": messages(request.history.messages()),
        "max_tokens": options.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
        "output_config": request.answer_schema.map(output_config),
    });
    let tools = request.tools.iter().copied().map(tool).collect();
    finish(body, tools, options)
}

fn messages(history: &[Message]) -> Vec<Value> {
    let user_message = |block: Value| json!({"role": "user", "content": [block]});
    let mut messages = Vec::new();
    for message in history {
        match message {
            Message::User(text) => messages.push(user_message(text_block(text))),
            Message::Assistant(reply) => messages.extend(assistant_messages(reply)),
            Message::Tool(result) => messages.push(user_message(result_block(result))),
        }
    }
    merge_neighbours(messages)
}

/// Joins neighbours that have the same role: all the results of a step must be in one message.
fn merge_neighbours(messages: Vec<Value>) -> Vec<Value> {
    let mut merged: Vec<Value> = Vec::new();
    for mut message in messages {
        if let Some(last) = merged.last_mut()
            && last["role"] == message["role"]
            && let Value::Array(earlier) = &mut last["content"]
            && let Value::Array(blocks) = &mut message["content"]
        {
            earlier.append(blocks);
        } else {
            merged.push(message);
        }
    }
    merged
}

pub(super) fn assistant_messages(reply: &Reply) -> Vec<Value> {
    if let Some(messages) = native(reply, Api::Messages) {
        return messages;
    }
    let mut blocks = Vec::new();
    let text = reply.whole_text();
    if !text.is_empty() || reply.calls.is_empty() {
        blocks.push(text_block(&text));
    }
    for call in &reply.calls {
        blocks.push(json!({
            "type": "tool_use",
            "id": call.id,
            "name": call.name,
            "input": arguments_object(call),
        }));
    }
    vec![json!({"role": "assistant", "content": blocks})]
}

fn text_block(text: &str) -> Value {
    let text = if text.trim().is_empty() { BLANK } else { text };
    json!({"type": "text", "text": text})
}

fn result_block(result: &ToolResult) -> Value {
    json!({
        "type": "tool_result",
        "tool_use_id": result.call_id,
        "content": json_text(&result.content),
        "is_error": result.is_error,
    })
}

fn tool(tool: &ToolSpec) -> Value {
    json!({
        "name": tool.name,
        "description": tool.description,
        "input_schema": tool.object_schema(),
    })
}

fn output_config(answer_schema: &Value) -> Value {
    json!({"format": {"type": "json_schema", "schema": schema::adapt(answer_schema)}})
}
