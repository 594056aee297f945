//! Refuses a trace that has a span inside another's input or metadata.
//!
//! Prompts and state repeat the calls of earlier turns, so a call there proves nothing. A span
//! there is work that was traced and would not be read.

use serde_json::Value;

use super::langfuse;
use super::payload::parsed;

/// The JSON of every span has one of these.
const CLUES: [&str; 5] = ["run_type", "startTime", "start_time", "spanId", "span_id"];

/// Fails if `value`, which is the `place` of a span, has a span at any depth.
pub(super) fn refuse_span_in(place: &str, value: &Value) -> Result<(), String> {
    if holds_span(value) {
        return Err(format!(
            "its {place} holds another span, which may be a tool call, and cannot be read"
        ));
    }
    Ok(())
}

fn holds_span(value: &Value) -> bool {
    match value {
        Value::Object(fields) => is_span(value) || fields.values().any(holds_span),
        Value::Array(items) => items.iter().any(holds_span),
        Value::String(text) if CLUES.iter().any(|clue| text.contains(clue)) => {
            let inner = parsed(value.clone());
            !inner.is_string() && holds_span(&inner)
        }
        _ => false,
    }
}

fn is_span(object: &Value) -> bool {
    let has_any = |keys: &[&str]| keys.iter().any(|key| object.get(key).is_some());
    let is_run = object["run_type"].is_string() && has_any(&["inputs", "outputs"]);
    let is_observation = object["type"].as_str().is_some_and(langfuse::is_type)
        && has_any(&["startTime", "start_time"]);
    let is_otel = has_any(&["spanId", "span_id"]) && has_any(&["attributes"]);
    is_run || is_observation || is_otel
}
