//! Responses of the Responses API.

use serde_json::{Value, json};

use super::request::reply_items;
use super::usage;
use crate::wire::format::{NewId, Summary};
use crate::wire::reader::ItemKind;
use crate::wire::response::{raw_field, refuse_unknown_types};
use crate::wire::values::{items, type_of, with};
use crate::wire::{Incoming, Reader};
use crate::{Reply, Stop};

/// The types of item that have no [`ItemKind`], since other formats share them.
const COMMON_ITEMS: [&str; 5] = [
    "message",
    "function_call",
    "function_call_output",
    "custom_tool_call",
    "custom_tool_call_output",
];
const MESSAGE_PARTS: [&str; 4] = ["output_text", "refusal", "text", "reasoning_text"];

pub(super) fn write(request: &Incoming, reply: &Reply) -> Value {
    let mut response = json!({
        "object": "response",
        "created_at": 0,
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
        "status": "completed",
        "incomplete_details": null,
        "output": output_items(request, reply),
        "usage": usage::write(reply.usage.unwrap_or_default()),
    });
    if reply.stop == Stop::CutOff {
        response["status"] = "incomplete".into();
        response["incomplete_details"] = json!({"reason": "max_output_tokens"});
    }
    request.identify(response, reply)
}

/// Unlike an item of input, an item of output needs an id, a status, and its content in parts.
fn output_items(request: &Incoming, reply: &Reply) -> Vec<Value> {
    let id_prefix = request.id_prefix(reply);
    let mut items = reply_items(reply, &request.body);
    for (position, item) in items.iter_mut().enumerate() {
        if let Some(text) = item["content"].as_str() {
            item["content"] = match reply.stop {
                Stop::Refused => json!([{"type": "refusal", "refusal": text}]),
                _ => json!([{"type": "output_text", "text": text, "annotations": []}]),
            };
        }
        if item.get("id").is_none() {
            let id = format!("{id_prefix}_item_{position}");
            *item = with(item, json!({"id": id, "status": "completed"}));
        }
    }
    items
}

pub(super) fn read_summary(body: &Value) -> Option<Summary<'_>> {
    if !body["output"].is_array() {
        return None;
    }
    // The status of a filtered response is only `incomplete`, as if it had been cut off.
    let reason = &body["incomplete_details"]["reason"];
    let stop_reason = if reason == "content_filter" {
        reason
    } else {
        &body["status"]
    };
    Some(Summary {
        stop_reason,
        usage: &body["usage"],
        model: &body["model"],
    })
}

pub(super) fn read_output(json: &str, reader: &mut Reader) -> Result<(), String> {
    let output = raw_field(json, "output")?;
    let listed: Vec<Value> = output.read()?;
    refuse_unknown_types(&listed, |kind| {
        COMMON_ITEMS.contains(&kind) || ItemKind::of(kind).is_some()
    })?;
    for message in listed.iter().filter(|item| type_of(item) == "message") {
        refuse_unknown_types(items(&message["content"]), |kind| {
            MESSAGE_PARTS.contains(&kind)
        })?;
    }
    reader.list(output)
}

pub(super) fn echo(mut body: Value, new_ids: &[NewId]) -> Option<Vec<Value>> {
    match body["output"].take() {
        Value::Array(items) if new_ids.is_empty() => Some(items),
        _ => None,
    }
}
