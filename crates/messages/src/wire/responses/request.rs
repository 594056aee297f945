//! Requests to the Responses API.

use serde_json::{Value, json};

use super::tools::call_item;
use crate::wire::Api;
use crate::wire::format::RequestOptions;
use crate::wire::openai::{is_strict, result_text};
use crate::wire::request::{conversation_field, finish, native, read_messages, system_prompt};
use crate::{Message, Reply, Request, ToolSpec};

pub(super) fn write(request: Request<'_>, options: RequestOptions<'_>) -> Value {
    let body = json!({
        "instructions": system_prompt(request),
        "input": input_items(request.history.messages()),
        "max_output_tokens": options.max_tokens,
        "text": request.answer_schema.map(text_format),
        // The provider would otherwise keep every conversation for a month.
        "store": false,
        "include": ["reasoning.encrypted_content"],
    });
    let tools = request.tools.iter().copied().map(tool).collect();
    finish(body, tools, options)
}

/// The input is a list of items, or only the text of the user's message.
pub(super) fn read_conversation(json: &str) -> Result<Vec<Message>, String> {
    let input = conversation_field(json)?;
    match input.text() {
        Some(text) => Ok(vec![Message::User(text.into_owned())]),
        None => read_messages(input),
    }
}

fn input_items(messages: &[Message]) -> Vec<Value> {
    let mut items = Vec::new();
    for message in messages {
        match message {
            Message::User(text) => items.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => items.extend(reply_items(reply, &Value::Null)),
            Message::Tool(result) => items.push(json!({
                "type": "function_call_output",
                "call_id": result.call_id,
                "output": result_text(result),
            })),
        }
    }
    items
}

/// The items of `reply`. Each call is to a function, unless `request` offers its tool as another kind.
pub(super) fn reply_items(reply: &Reply, request: &Value) -> Vec<Value> {
    if let Some(items) = native(reply, Api::Responses) {
        return items;
    }
    let mut items = Vec::new();
    if !reply.commentary.is_empty() {
        items.push(json!({
            "type": "message",
            "role": "assistant",
            "phase": "commentary",
            "content": reply.commentary,
        }));
    }
    let text = reply.whole_text();
    if !text.is_empty() || reply.calls.is_empty() {
        items.push(json!({"type": "message", "role": "assistant", "content": text}));
    }
    for call in &reply.calls {
        items.push(call_item(call, request));
    }
    items
}

fn tool(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.object_schema(),
        "strict": false,
    })
}

fn text_format(schema: &Value) -> Value {
    json!({
        "format": {
            "type": "json_schema",
            "name": "answer",
            "schema": schema,
            "strict": is_strict(schema),
        },
    })
}
