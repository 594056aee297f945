//! The messages in what a traced function took or returned. Tracers keep that as it was: a
//! provider's request or response, a framework's result, messages, or a message's parts.

use dryturn_messages::parse_json;
use serde_json::{Value, json};

use super::fields::{field, take};

/// The keys under which a request or a result has its messages.
const MESSAGE_KEYS: [&str; 9] = [
    "generations",
    "choices",
    "candidates",
    "messages",
    "contents",
    "output",
    "input",
    "message",
    "completion",
];

/// The list or object that `value` is the text of, or else `value`.
pub(super) fn parsed(value: Value) -> Value {
    match value.as_str().map(parse_json) {
        Some(Ok(json)) if json.is_object() || json.is_array() => json,
        _ => value,
    }
}

/// A message that names no role is the model's.
pub(super) fn with_role(mut message: Value) -> Value {
    if message.is_object() && message["role"].is_null() {
        message["role"] = "assistant".into();
    }
    message
}

/// Why the model stopped, if a result says so outside its messages.
pub(super) fn finish_reason(result: &Value) -> Option<&str> {
    let choice = [
        &result["choices"][0],
        &result["candidates"][0],
        &result["generations"][0][0],
        result,
    ];
    let paths = [
        "finish_reason",
        "finishReason",
        "generation_info/finish_reason",
        "generationInfo/finish_reason",
        "stop_reason",
        "stopReason",
        "status",
    ];
    choice
        .into_iter()
        .find_map(|place| field(place, &paths).as_str())
}

/// The messages in `payload`. It is left with what lay beside them, or whole if it has none.
pub(super) fn take_messages(payload: &mut Value) -> Vec<Value> {
    if let Value::Array(items) = payload {
        if items.iter().any(is_content_part) {
            return vec![json!({"role": "assistant", "content": payload.take()})];
        }
        if items
            .iter()
            .any(|item| item["type"] == "function" && item["function"].is_object())
        {
            return vec![json!({"role": "assistant", "tool_calls": payload.take()})];
        }
        return items.iter_mut().flat_map(take_messages).collect();
    }
    if is_message(payload) {
        return vec![payload.take()];
    }
    for key in MESSAGE_KEYS {
        if let Some(inner) = payload.get_mut(key) {
            let messages = take_messages(inner);
            if !messages.is_empty() {
                return messages;
            }
        }
    }
    // One of Gemini's candidates.
    if is_message(&payload["content"]) && payload["content"]["parts"].is_array() {
        return vec![take(payload, "content")];
    }
    if payload["tool_calls"].is_array() || payload["toolCalls"].is_array() {
        return vec![with_role(payload.take())];
    }
    Vec::new()
}

/// Whether it is a message, one of LangChain's, or an item of OpenAI's Responses.
fn is_message(value: &Value) -> bool {
    let kind = value["type"].as_str().unwrap_or_default();
    value["role"].is_string()
        || value["kwargs"].is_object() && value["lc"].is_number()
        || matches!(kind, "human" | "ai" | "AIMessageChunk" | "tool" | "system")
        || kind.ends_with("_call")
        || kind.ends_with("_call_output")
}

fn is_content_part(value: &Value) -> bool {
    let kind = value["type"].as_str().unwrap_or_default();
    matches!(kind, "text" | "tool_use" | "tool_call" | "tool-call")
}
