//! Streams of the Responses API.

use serde_json::{Value, json};

use crate::wire::events::{Stream, write_named};
use crate::wire::values::{items, type_of, with};

pub(super) fn write(response: &Value) -> String {
    let begun = with(
        response,
        json!({"status": "in_progress", "output": [], "usage": null}),
    );
    let mut events = vec![json!({"type": "response.created", "response": begun})];
    for (index, item) in items(&response["output"]).iter().enumerate() {
        let place = json!({"output_index": index, "item_id": item["id"]});
        for event in item_events(item) {
            events.push(with(&place, event));
        }
    }
    let status = response["status"].as_str().unwrap_or_default();
    events.push(json!({"type": format!("response.{status}"), "response": response}));
    for (number, event) in events.iter_mut().enumerate() {
        event["sequence_number"] = number.into();
    }
    write_named(&events)
}

fn item_events(item: &Value) -> Vec<Value> {
    let added = |changes| event("output_item.added", json!({"item": with(item, changes)}));
    let mut events = Vec::new();
    match type_of(item) {
        "function_call" => {
            let arguments = &item["arguments"];
            let whole = json!({"arguments": arguments, "name": item["name"]});
            events.push(added(json!({"arguments": "", "status": "in_progress"})));
            events.push(event(
                "function_call_arguments.delta",
                json!({"delta": arguments}),
            ));
            events.push(event("function_call_arguments.done", whole));
        }
        "message" => {
            events.push(added(json!({"content": [], "status": "in_progress"})));
            for (index, part) in items(&item["content"]).iter().enumerate() {
                events.extend(part_events(index, part));
            }
        }
        _ => events.push(added(json!({}))),
    }
    events.push(event("output_item.done", json!({"item": item})));
    events
}

fn part_events(index: usize, part: &Value) -> [Value; 4] {
    let is_refusal = type_of(part) == "refusal";
    let name = if is_refusal { "refusal" } else { "output_text" };
    let field = if is_refusal { "refusal" } else { "text" };
    let empty_part = with(part, json!({field: ""}));
    [
        event(
            "content_part.added",
            json!({"content_index": index, "part": empty_part}),
        ),
        event(
            &format!("{name}.delta"),
            json!({"content_index": index, "delta": part[field], "logprobs": []}),
        ),
        event(
            &format!("{name}.done"),
            json!({"content_index": index, field: part[field], "logprobs": []}),
        ),
        event(
            "content_part.done",
            json!({"content_index": index, "part": part}),
        ),
    ]
}

fn event(name: &str, mut fields: Value) -> Value {
    fields["type"] = format!("response.{name}").into();
    fields
}

pub(super) fn read(stream: Stream) -> Option<Value> {
    let mut done_items = Vec::new();
    for mut event in stream.events {
        match type_of(&event) {
            "response.output_item.done" => done_items.push(event["item"].take()),
            "response.completed" | "response.incomplete" | "response.failed" => {
                let mut response = event["response"].take();
                if !response.is_object() {
                    return None;
                }
                // Only the items' own events are sure to have the reasoning's encrypted content.
                if done_items.len() >= items(&response["output"]).len() {
                    response["output"] = done_items.into();
                }
                return Some(response);
            }
            _ => {}
        }
    }
    None
}
