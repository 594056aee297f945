//! Server-sent events, and the deltas that they carry.

use serde_json::Value;

use super::WireError;
use super::values::{non_empty, type_of};

/// Fields that some servers repeat in every delta, and that must not be joined.
const REPEATED_FIELDS: [&str; 5] = ["role", "id", "type", "name", "channel"];

/// A stream in which no event reports an error.
pub(super) struct Stream {
    /// The data of each event, which is a JSON object.
    pub(super) events: Vec<Value>,
    /// Whether it has OpenAI's closing line, `data: [DONE]`.
    pub(super) done: bool,
}

struct Event<'a> {
    name: &'a str,
    data: String,
}

pub(super) fn read(text: &str) -> Result<Stream, WireError> {
    let mut stream = Stream {
        events: Vec::new(),
        done: false,
    };
    for event in split(text) {
        if event.data.trim() == "[DONE]" {
            stream.done = true;
            continue;
        }
        let data: Value = serde_json::from_str(&event.data).unwrap_or_default();
        if let Some(error) = WireError::reported(&data) {
            return Err(error);
        }
        if event.name == "error" {
            return Err(WireError::new(event.data));
        }
        if !data.is_object() {
            return Err(WireError::cut_short(
                "an event of the stream is not a JSON object",
            ));
        }
        stream.events.push(data);
    }
    Ok(stream)
}

/// Reads a stream that is a JSON list of its events.
pub(super) fn read_list(json: &str) -> Result<Stream, WireError> {
    let events: Vec<Value> = serde_json::from_str(json).map_err(WireError::unreadable)?;
    match events.iter().find_map(WireError::reported) {
        Some(error) => Err(error),
        None => Ok(Stream {
            events,
            done: false,
        }),
    }
}

/// The events that have data.
fn split(text: &str) -> Vec<Event<'_>> {
    let text = text.trim_start_matches('\u{feff}');
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let mut events = Vec::new();
    let mut name = "";
    let mut data_lines = Vec::new();
    // A blank line ends an event. One is added, in case the last event lacks its own.
    for line in lines.chain([""]) {
        if let Some(value) = line.strip_prefix("data:") {
            data_lines.push(value.strip_prefix(' ').unwrap_or(value));
        } else if let Some(value) = line.strip_prefix("event:") {
            name = value.trim();
        } else if line.is_empty() {
            let data = data_lines.join("\n");
            if !data.trim().is_empty() {
                events.push(Event { name, data });
            }
            name = "";
            data_lines.clear();
        }
    }
    events
}

/// The text of a stream in which each event is named after its `type`.
pub(super) fn write_named(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", type_of(event)))
        .collect()
}

/// Adds a delta to what has come so far: text and lists grow, and anything else is replaced.
pub(super) fn apply_delta(whole: &mut Value, delta: Value) {
    match (whole, delta) {
        (_, Value::Null) => {}
        (Value::String(text), Value::String(more)) => *text += &more,
        (Value::Array(list), Value::Array(more)) => list.extend(more),
        (Value::Object(fields), Value::Object(more)) => {
            for (key, delta) in more {
                let may_repeat = REPEATED_FIELDS.contains(&key.as_str());
                let field = fields.entry(key).or_insert(Value::Null);
                if !may_repeat || non_empty(field).is_none() {
                    apply_delta(field, delta);
                }
            }
        }
        (whole, delta) => *whole = delta,
    }
}
