//! Writing a reply as a provider would, whole or as events.

use serde_json::{Value, json};

use super::incoming::items;
use super::{Api, Incoming};
use crate::{Reply, Stop};

impl Incoming {
    /// The body of the response that gives `reply`: events if those were asked for, and else JSON.
    pub fn respond(&self, reply: &Reply) -> String {
        let id = format!("dryturn_{}", self.history.replies());
        let mut whole = match self.api {
            Api::Chat => completion(reply),
            Api::Responses => response(reply, &id),
            Api::Messages => message(reply),
        };
        whole["model"] = reply
            .model
            .as_deref()
            .map_or(self.body["model"].clone(), Value::from);
        // LangGraph takes a message with an earlier one's id for an edit of it.
        whole["id"] = format!("{id}_{}", self.history.messages().len()).into();
        if !self.streams() {
            return whole.to_string();
        }
        let named = |(number, mut event): (usize, Value)| {
            if self.api == Api::Responses {
                event["sequence_number"] = number.into();
            }
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap_or_default()
            )
        };
        match self.api {
            Api::Chat => chunks(whole, self.body["stream_options"]["include_usage"] == true)
                .into_iter()
                .map(|chunk| format!("data: {chunk}\n\n"))
                .chain(["data: [DONE]\n\n".to_owned()])
                .collect(),
            Api::Responses => response_events(whole)
                .into_iter()
                .enumerate()
                .map(named)
                .collect(),
            Api::Messages => message_events(whole)
                .into_iter()
                .enumerate()
                .map(named)
                .collect(),
        }
    }
}

/// `base` with the fields of `changes`.
fn with(base: &Value, changes: Value) -> Value {
    let mut changed = base.clone();
    if let (Value::Object(fields), Value::Object(changes)) = (&mut changed, changes) {
        fields.extend(changes);
    }
    changed
}

fn completion(reply: &Reply) -> Value {
    let (mut message, usage) = (
        Api::Chat.reply(reply).remove(0),
        reply.usage.unwrap_or_default(),
    );
    if reply.stop == Stop::Refused {
        message["refusal"] = message["content"].take();
    } else if !reply.calls.is_empty() && message["content"] == "" {
        message["content"].take();
    }
    let finish = match reply.stop {
        Stop::CutOff => "length",
        _ if reply.calls.is_empty() => "stop",
        _ => "tool_calls",
    };
    json!({
        "object": "chat.completion", "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens.saturating_add(usage.output_tokens),
        },
    })
}

fn chunks(mut whole: Value, with_usage: bool) -> Vec<Value> {
    let (mut choice, usage) = (whole["choices"][0].take(), whole["usage"].take());
    let mut delta = choice["message"].take();
    let calls = delta
        .get_mut("tool_calls")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten();
    calls
        .enumerate()
        .for_each(|(index, call)| call["index"] = index.into());
    whole["object"] = "chat.completion.chunk".into();
    let chunk = |delta, finish| {
        with(
            &whole,
            json!({"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}),
        )
    };
    let counted = with_usage.then(|| with(&whole, json!({"choices": [], "usage": usage})));
    [
        chunk(delta, Value::Null),
        chunk(json!({}), choice["finish_reason"].take()),
    ]
    .into_iter()
    .chain(counted)
    .collect()
}

fn response(reply: &Reply, id: &str) -> Value {
    let whole_item = |(position, mut item): (usize, Value)| {
        if let Some(text) = item["content"].as_str() {
            item["content"] = match reply.stop {
                Stop::Refused => json!([{"type": "refusal", "refusal": text}]),
                _ => json!([{"type": "output_text", "text": text, "annotations": []}]),
            };
        }
        match item.get("id") {
            Some(_) => item,
            None => with(
                &item,
                json!({"id": format!("{id}_item_{position}"), "status": "completed"}),
            ),
        }
    };
    let (usage, cut_off) = (reply.usage.unwrap_or_default(), reply.stop == Stop::CutOff);
    json!({
        "object": "response", "created_at": 0, "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
        "status": if cut_off { "incomplete" } else { "completed" },
        "incomplete_details": cut_off.then(|| json!({"reason": "max_output_tokens"})),
        "output": Api::Responses.reply(reply).into_iter().enumerate().map(whole_item).collect::<Value>(),
        "usage": {
            "input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens,
            "total_tokens": usage.input_tokens.saturating_add(usage.output_tokens),
            "input_tokens_details": {"cached_tokens": usage.cache_read_tokens, "cache_write_tokens": usage.cache_write_tokens},
            "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        },
    })
}

fn response_events(whole: Value) -> Vec<Value> {
    let begun = with(
        &whole,
        json!({"status": "in_progress", "output": [], "usage": null}),
    );
    let mut events = vec![json!({"type": "response.created", "response": begun})];
    for (index, item) in items(&whole["output"]).enumerate() {
        let place = json!({"output_index": index, "item_id": item["id"]});
        let mut emit = |kind: &str, fields| {
            events.push(with(
                &with(&place, fields),
                json!({"type": format!("response.{kind}")}),
            ))
        };
        let kind = item["type"].as_str().unwrap_or_default();
        let emptied = match kind {
            "function_call" => json!({"arguments": "", "status": "in_progress"}),
            "message" => json!({"content": [], "status": "in_progress"}),
            _ => json!({}),
        };
        emit("output_item.added", json!({"item": with(item, emptied)}));
        if kind == "function_call" {
            emit(
                "function_call_arguments.delta",
                json!({"delta": item["arguments"]}),
            );
            emit(
                "function_call_arguments.done",
                json!({"arguments": item["arguments"], "name": item["name"]}),
            );
        }
        for (at, part) in items(&item["content"])
            .enumerate()
            .filter(|_| kind == "message")
        {
            let (name, field) = if part["type"] == "refusal" {
                ("refusal", "refusal")
            } else {
                ("output_text", "text")
            };
            emit(
                "content_part.added",
                json!({"content_index": at, "part": with(part, json!({field: ""}))}),
            );
            emit(
                &format!("{name}.delta"),
                json!({"content_index": at, "delta": part[field], "logprobs": []}),
            );
            emit(
                &format!("{name}.done"),
                json!({"content_index": at, field: part[field], "logprobs": []}),
            );
            emit(
                "content_part.done",
                json!({"content_index": at, "part": part}),
            );
        }
        emit("output_item.done", json!({"item": item}));
    }
    let ending = format!("response.{}", whole["status"].as_str().unwrap_or_default());
    events.push(json!({"type": ending, "response": whole}));
    events
}

fn message(reply: &Reply) -> Value {
    let silent = reply.calls.is_empty() && reply.whole_text().trim().is_empty();
    let content = if silent {
        json!([])
    } else {
        Api::Messages.reply(reply).remove(0)["content"].take()
    };
    let stop = match reply.stop {
        Stop::CutOff => "max_tokens",
        Stop::Refused => "refusal",
        _ if reply.calls.is_empty() => "end_turn",
        _ => "tool_use",
    };
    let usage = reply.usage.unwrap_or_default();
    json!({
        "type": "message", "role": "assistant", "content": content, "stop_reason": stop, "stop_sequence": null,
        "usage": {
            "input_tokens": usage.input_tokens.saturating_sub(usage.cache_read_tokens).saturating_sub(usage.cache_write_tokens),
            "cache_read_input_tokens": usage.cache_read_tokens, "cache_creation_input_tokens": usage.cache_write_tokens,
            "output_tokens": usage.output_tokens,
        },
    })
}

fn message_events(whole: Value) -> Vec<Value> {
    let begun = with(&whole, json!({"content": [], "stop_reason": null}));
    let mut events = vec![json!({"type": "message_start", "message": begun})];
    for (index, block) in items(&whole["content"]).enumerate() {
        let (emptied, deltas) = match block["type"].as_str() {
            Some("text") => (
                json!({"text": ""}),
                json!([{"type": "text_delta", "text": block["text"]}]),
            ),
            Some("tool_use") => (
                json!({"input": {}}),
                json!([{"type": "input_json_delta", "partial_json": block["input"].to_string()}]),
            ),
            Some("thinking") => (
                json!({"thinking": "", "signature": ""}),
                json!([{"type": "thinking_delta", "thinking": block["thinking"]}, {"type": "signature_delta", "signature": block["signature"]}]),
            ),
            _ => (json!({}), json!([])),
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": with(block, emptied)}));
        events.extend(
            items(&deltas).map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let ending = json!({"stop_reason": whole["stop_reason"], "stop_sequence": null});
    events.push(json!({"type": "message_delta", "delta": ending, "usage": whole["usage"]}));
    events.push(json!({"type": "message_stop"}));
    events
}
