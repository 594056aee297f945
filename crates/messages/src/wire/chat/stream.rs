//! Chat Completions streams, which are made of chunks.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::wire::Incoming;
use crate::wire::events::{Stream, apply_delta};
use crate::wire::values::{non_empty, take, with};

/// The fields that a chunk may have for the whole response, and where. The last one found is kept.
const RESPONSE_FIELDS: [(&str, &str); 4] = [
    ("service_tier", "/service_tier"),
    ("model", "/model"),
    ("usage", "/x_groq/usage"),
    ("usage", "/usage"),
];

pub(super) fn write(request: &Incoming, mut response: Value) -> String {
    let mut choice = response["choices"][0].take();
    let usage = response["usage"].take();
    response["object"] = "chat.completion.chunk".into();

    let mut message = choice["message"].take();
    if let Some(Value::Array(calls)) = message.get_mut("tool_calls") {
        for (index, call) in calls.iter_mut().enumerate() {
            call["index"] = index.into();
        }
    }
    let finish_reason = &choice["finish_reason"];
    let mut chunks = vec![
        json!({"choices": [{"index": 0, "delta": message, "finish_reason": null}]}),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]}),
    ];
    if request.body["stream_options"]["include_usage"] == true {
        chunks.push(json!({"choices": [], "usage": usage}));
    }

    let mut text = String::new();
    for chunk in chunks {
        text += &format!("data: {}\n\n", with(&response, chunk));
    }
    text + "data: [DONE]\n\n"
}

pub(super) fn read(stream: Stream) -> Option<Value> {
    let mut response = json!({});
    let mut message = json!({"role": "assistant"});
    let mut finish_reason = Value::Null;
    let mut calls = Calls::default();
    for mut chunk in stream.events {
        for (key, pointer) in RESPONSE_FIELDS {
            let value = take(&mut chunk, pointer);
            if !value.is_null() {
                response[key] = value;
            }
        }
        let Value::Array(choices) = take(&mut chunk, "/choices") else {
            continue;
        };
        for mut choice in choices {
            let reason = take(&mut choice, "/finish_reason");
            if non_empty(&reason).is_some() {
                finish_reason = reason;
            }
            if let Value::Array(deltas) = take(&mut choice, "/delta/tool_calls") {
                for mut delta in deltas {
                    let index = delta.as_object_mut()?.remove("index");
                    calls.add(index.and_then(|index| index.as_u64()), delta);
                }
            }
            let delta = take(&mut choice, "/delta");
            if delta.is_object() {
                apply_delta(&mut message, delta);
            }
        }
    }
    // Without a reason for finishing, only the closing line shows that nothing was lost.
    let closed = stream.done && response.get("usage").is_some();
    if finish_reason.is_null() && !closed {
        return None;
    }
    message["tool_calls"] = calls.finish().into();
    response["choices"] = json!([{"message": message, "finish_reason": finish_reason}]);
    Some(response)
}

/// Tool calls that are being put together from their deltas.
#[derive(Default)]
struct Calls {
    calls: Vec<Value>,
    /// For each `index` of a delta, the position in `calls` of the latest call that had it.
    positions: BTreeMap<Option<u64>, usize>,
}

impl Calls {
    fn add(&mut self, index: Option<u64>, delta: Value) {
        if let Some(&position) = self.positions.get(&index)
            && !begins_another_call(&delta, &self.calls[position])
        {
            apply_delta(&mut self.calls[position], delta);
        } else {
            self.positions.insert(index, self.calls.len());
            self.calls.push(delta);
        }
    }

    fn finish(mut self) -> Vec<Value> {
        for call in &mut self.calls {
            if let Some(Value::Object(function)) = call.get_mut("function") {
                function.entry("arguments").or_insert("".into());
            }
        }
        self.calls
    }
}

/// Some servers give every call the index 0, or none. A new id, or a second name without one,
/// begins a call.
fn begins_another_call(delta: &Value, current: &Value) -> bool {
    match non_empty(&delta["id"]) {
        Some(id) => non_empty(&current["id"]).is_some_and(|current_id| current_id != id),
        None => non_empty(&delta["function"]["name"]).is_some() && has_whole_arguments(current),
    }
}

fn has_whole_arguments(call: &Value) -> bool {
    let arguments = call["function"]["arguments"].as_str();
    arguments.is_some_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
}
