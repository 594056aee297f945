//! Responses of the Messages API.

use serde_json::{Value, json};

use super::request::assistant_messages;
use super::usage;
use crate::wire::format::{NewId, Summary};
use crate::wire::response::{raw_field, refuse_unknown_types};
use crate::wire::{Incoming, Reader};
use crate::{Arguments, Reply, Stop};

/// The types of block that a reply may have, other than results.
const BLOCKS: [&str; 10] = [
    "text",
    "thinking",
    "redacted_thinking",
    "tool_use",
    "server_tool_use",
    "mcp_tool_use",
    "mcp_tool_listing",
    "container_upload",
    "compaction",
    "fallback",
];

pub(super) fn write(request: &Incoming, reply: &Reply) -> Value {
    let is_blank = reply.calls.is_empty() && reply.whole_text().trim().is_empty();
    let content = if is_blank {
        json!([])
    } else {
        assistant_messages(reply)[0]["content"].take()
    };
    let stop_reason = match reply.stop {
        Stop::CutOff => "max_tokens",
        Stop::Refused => "refusal",
        _ if reply.calls.is_empty() => "end_turn",
        _ => "tool_use",
    };
    let response = json!({
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": stop_reason,
        "stop_sequence": null,
        "usage": usage::write(reply.usage.unwrap_or_default()),
    });
    request.identify(response, reply)
}

pub(super) fn read_summary(body: &Value) -> Option<Summary<'_>> {
    if !body["content"].is_array() {
        return None;
    }
    Some(Summary {
        stop_reason: &body["stop_reason"],
        usage: &body["usage"],
        model: &body["model"],
    })
}

/// The response is itself a message.
pub(super) fn read_output(json: &str, reader: &mut Reader) -> Result<(), String> {
    let blocks: Vec<Value> = raw_field(json, "content")?.read()?;
    refuse_unknown_types(&blocks, |kind| {
        // Each tool that the provider runs has a type of result of its own.
        BLOCKS.contains(&kind) || kind.ends_with("_tool_result")
    })?;
    let message = serde_json::from_str(json).map_err(|cause| cause.to_string())?;
    reader.entry(message)
}

pub(super) fn echo(mut body: Value, new_ids: &[NewId]) -> Option<Vec<Value>> {
    if !new_ids.is_empty() {
        return None;
    }
    let blocks = body["content"].as_array_mut()?;
    let is_empty_text = |block: &Value| block["type"] == "text" && block["text"] == "";
    blocks.retain(|block| !is_empty_text(block));
    for block in blocks.iter_mut() {
        // A stream's arguments were put together as text.
        if let Some(input) = block.get_mut("input")
            && !input.is_object()
        {
            *input = match Arguments::from(input.take()) {
                Arguments::Object(object) => object,
                _ => json!({}),
            };
        }
    }
    Some(vec![json!({"role": "assistant", "content": blocks})])
}
