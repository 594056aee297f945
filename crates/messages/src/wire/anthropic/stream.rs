//! Streams of the Messages API.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use crate::wire::events::{Stream, apply_delta, write_named};
use crate::wire::values::{items, type_of, with};

pub(super) fn write(response: &Value) -> String {
    let begun = with(response, json!({"content": [], "stop_reason": null}));
    let mut events = vec![json!({"type": "message_start", "message": begun})];
    for (index, block) in items(&response["content"]).iter().enumerate() {
        let begun = emptied(block);
        events.push(json!({"type": "content_block_start", "index": index, "content_block": begun}));
        for delta in deltas(block) {
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let ending = json!({"stop_reason": response["stop_reason"], "stop_sequence": null});
    events.push(json!({"type": "message_delta", "delta": ending, "usage": response["usage"]}));
    events.push(json!({"type": "message_stop"}));
    write_named(&events)
}

/// `block` without what its [`deltas`] carry.
fn emptied(block: &Value) -> Value {
    let empty_fields = match type_of(block) {
        "text" => json!({"text": ""}),
        "tool_use" => json!({"input": {}}),
        "thinking" => json!({"thinking": "", "signature": ""}),
        _ => json!({}),
    };
    with(block, empty_fields)
}

fn deltas(block: &Value) -> Vec<Value> {
    match type_of(block) {
        "text" => vec![json!({"type": "text_delta", "text": block["text"]})],
        "tool_use" => {
            vec![json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})]
        }
        "thinking" => vec![
            json!({"type": "thinking_delta", "thinking": block["thinking"]}),
            json!({"type": "signature_delta", "signature": block["signature"]}),
        ],
        _ => Vec::new(),
    }
}

pub(super) fn read(stream: Stream) -> Option<Value> {
    let mut message = Map::new();
    let mut blocks = BTreeMap::new();
    for mut event in stream.events {
        let index = event["index"].as_u64();
        match type_of(&event) {
            "message_start" => message = event["message"].as_object()?.clone(),
            "content_block_start" => {
                let block = event["content_block"].as_object()?.clone();
                blocks.insert(index?, Value::Object(block));
            }
            "content_block_delta" => {
                let block = blocks.get_mut(&index?)?;
                apply_delta(block, as_block_fields(event["delta"].take())?);
            }
            "message_delta" => {
                message.extend(event["delta"].as_object()?.clone());
                // These counts are running totals, so they replace the earlier ones.
                let usage = message.entry("usage").or_insert(Value::Null);
                if event["usage"]["iterations"].is_array()
                    && let Some(earlier) = usage.get_mut("iterations")
                {
                    *earlier = Value::Null;
                }
                apply_delta(usage, event["usage"].take());
            }
            "message_stop" => {
                message.insert("content".to_owned(), blocks.into_values().collect());
                message.insert("role".to_owned(), "assistant".into());
                return Some(message.into());
            }
            _ => {}
        }
    }
    None
}

/// A delta, with its fields named as they are in the block that it adds to.
fn as_block_fields(delta: Value) -> Option<Value> {
    let Value::Object(mut fields) = delta else {
        return None;
    };
    fields.remove("type");
    if let Some(piece) = fields.remove("partial_json")
        && piece != ""
    {
        fields.insert("input".to_owned(), piece);
    }
    if let Some(citation) = fields.remove("citation") {
        fields.insert("citations".to_owned(), json!([citation]));
    }
    Some(fields.into())
}
