//! Putting a stream of events together into the response that it stands for.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{Api, WireError};

/// The response, which must be whole: a stream that only stops is an error, not a short answer.
pub(super) fn assemble(api: Api, stream: &str) -> Result<Value, WireError> {
    let mut events = Vec::new();
    let mut done = false;
    for (name, data) in split(stream) {
        match serde_json::from_str::<Value>(&data) {
            _ if data.trim() == "[DONE]" => done = true,
            Ok(event) if let Some(error) = WireError::reported(&event) => return Err(error),
            _ if name == "error" => return Err(WireError::new(data)),
            Ok(event @ Value::Object(_)) => events.push(event),
            _ => return Err(cut_short("an event of the stream is not a JSON object")),
        }
    }
    match api {
        Api::Chat => chat(events, done),
        Api::Messages => messages(events),
        Api::Responses => responses(events),
    }
    .ok_or_else(|| cut_short("the stream ended before the reply did"))
}

fn cut_short(message: &str) -> WireError {
    WireError {
        codes: vec![WireError::CUT_SHORT.to_owned()],
        ..WireError::new(message)
    }
}

/// Each event's name and data.
fn split(stream: &str) -> Vec<(&str, String)> {
    let (mut events, mut name, mut data) = (Vec::new(), "", Vec::new());
    for line in stream
        .trim_start_matches('\u{feff}')
        .lines()
        .flat_map(|line| line.split('\r'))
        .chain([""])
    {
        match line.split_once(':') {
            Some(("data", value)) => data.push(value.strip_prefix(' ').unwrap_or(value)),
            Some(("event", value)) => name = value.trim(),
            None if line.is_empty() => {
                let whole = (
                    std::mem::take(&mut name),
                    std::mem::take(&mut data).join("\n"),
                );
                events.extend(Some(whole).filter(|(_, data)| !data.trim().is_empty()));
            }
            _ => {}
        }
    }
    events
}

/// Adds a delta to what has come so far: text and lists grow, and anything else is replaced.
fn grow(whole: &mut Value, delta: Value) {
    match (whole, delta) {
        (_, Value::Null) => {}
        (Value::String(text), Value::String(more)) => *text += &more,
        (Value::Array(list), Value::Array(more)) => list.extend(more),
        (Value::Object(fields), Value::Object(more)) => {
            for (key, delta) in more {
                // Some servers repeat these in every chunk.
                let fixed = ["role", "id", "type", "name", "channel"].contains(&key.as_str());
                let field = fields.entry(key).or_insert(Value::Null);
                if !fixed || field.as_str().is_none_or(str::is_empty) {
                    grow(field, delta);
                }
            }
        }
        (whole, delta) => *whole = delta,
    }
}

fn take(value: &mut Value, path: &str) -> Value {
    value.pointer_mut(path).map(Value::take).unwrap_or_default()
}

fn chat(events: Vec<Value>, done: bool) -> Option<Value> {
    let (mut response, mut message, mut finish) =
        (json!({}), json!({"role": "assistant"}), Value::Null);
    let (mut calls, mut by_index) = (Vec::<Value>::new(), BTreeMap::new());
    for mut event in events {
        for (key, path) in [
            ("model", "/model"),
            ("usage", "/x_groq/usage"),
            ("usage", "/usage"),
        ] {
            Some(take(&mut event, path))
                .filter(|value| !value.is_null())
                .into_iter()
                .for_each(|value| response[key] = value);
        }
        finish = Some(take(&mut event, "/choices/0/finish_reason"))
            .filter(|reason| reason.as_str().is_some_and(|it| !it.is_empty()))
            .unwrap_or(finish);
        if let Value::Array(deltas) = take(&mut event, "/choices/0/delta/tool_calls") {
            for mut delta in deltas {
                let index = delta
                    .as_object_mut()?
                    .remove("index")
                    .and_then(|index| index.as_u64());
                // Some servers give every call the index 0, or none. A new id, or a second name without one, begins a call.
                let is_new = |call: &Value| match delta["id"].as_str().filter(|id| !id.is_empty()) {
                    Some(id) => call["id"]
                        .as_str()
                        .is_some_and(|open| !open.is_empty() && open != id),
                    None => {
                        delta["function"]["name"]
                            .as_str()
                            .is_some_and(|name| !name.is_empty())
                            && is_whole(call)
                    }
                };
                match by_index
                    .get(&index)
                    .copied()
                    .filter(|&open| !is_new(&calls[open]))
                {
                    Some(open) => grow(&mut calls[open], delta),
                    None => {
                        by_index.insert(index, calls.len());
                        calls.push(delta);
                    }
                }
            }
        }
        grow(
            &mut message,
            Some(take(&mut event, "/choices/0/delta"))
                .filter(Value::is_object)
                .unwrap_or_default(),
        );
    }
    for function in calls
        .iter_mut()
        .filter_map(|call| call.get_mut("function")?.as_object_mut())
    {
        function.entry("arguments").or_insert("".into());
    }
    message["tool_calls"] = calls.into();
    response["choices"] = json!([{"message": message, "finish_reason": finish}]);
    // Without a reason for finishing, only the closing line shows that nothing was lost.
    (!finish.is_null() || (done && response.get("usage").is_some())).then_some(response)
}

fn is_whole(call: &Value) -> bool {
    call["function"]["arguments"]
        .as_str()
        .is_some_and(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok())
}

fn messages(events: Vec<Value>) -> Option<Value> {
    let (mut message, mut blocks) = (Map::new(), BTreeMap::new());
    for mut event in events {
        let index = event["index"].as_u64();
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => message = event["message"].as_object()?.clone(),
            "content_block_start" => drop(
                blocks.insert(
                    index?,
                    event["content_block"]
                        .as_object()
                        .cloned()
                        .map(Value::from)?,
                ),
            ),
            "content_block_delta" => {
                let (block, Value::Object(mut delta)) =
                    (blocks.get_mut(&index?)?, event["delta"].take())
                else {
                    return None;
                };
                delta.remove("type");
                if let Some(piece) = delta.remove("partial_json").filter(|piece| piece != "") {
                    delta.insert("input".to_owned(), piece);
                }
                if let Some(citation) = delta.remove("citation") {
                    delta.insert("citations".to_owned(), json!([citation]));
                }
                grow(block, delta.into());
            }
            "message_delta" => {
                message.extend(event["delta"].as_object()?.clone());
                // These counts are running totals, so they replace the earlier ones.
                grow(
                    message.entry("usage").or_insert(Value::Null),
                    event["usage"].take(),
                );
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

fn responses(events: Vec<Value>) -> Option<Value> {
    let mut items = Vec::new();
    for mut event in events {
        match event["type"].as_str().unwrap_or_default() {
            "response.output_item.done" => items.push(event["item"].take()),
            "response.completed" | "response.incomplete" | "response.failed" => {
                let mut response = Some(event["response"].take()).filter(Value::is_object)?;
                // Only these events are sure to have the reasoning's encrypted content.
                if items.len() >= response["output"].as_array().map_or(0, Vec::len) {
                    response["output"] = items.into();
                }
                return Some(response);
            }
            _ => {}
        }
    }
    None
}
