//! Spans as OpenTelemetry's SDKs dump them: Python's `to_json`, which its console exporter prints,
//! and JavaScript's `ReadableSpan`. Frameworks that keep spans copy one of these loosely.

use dryturn_messages::wire::skip_value;
use serde_json::Value;

use super::fields::{field, take, text, time};
use super::span::Span;

const TRACE_ID: &[&str] = &[
    "context/trace_id",
    "context.trace_id",
    "_spanContext/traceId",
    "spanContext/traceId",
    "trace_id",
    "traceId",
];
const SPAN_ID: &[&str] = &[
    "context/span_id",
    "context.span_id",
    "_spanContext/spanId",
    "spanContext/spanId",
    "span_id",
    "spanId",
    "id",
];
const PARENT_ID: &[&str] = &[
    "parent_id",
    "parent/span_id",
    "parent_span_id",
    "parentSpanContext/spanId",
    "parentSpanId",
    "parentId",
];
const STATUS: &[&str] = &["status/status_code", "status/code", "status_code", "status"];
const ERROR: &[&str] = &["status/description", "status/message", "status_message"];

pub(super) fn read_span(mut json: Value) -> Result<Span, String> {
    let mut span = Span {
        trace_id: text(&json, TRACE_ID),
        id: text(&json, SPAN_ID),
        parent_id: text(&json, PARENT_ID),
        name: text(&json, &["name"]),
        start: time(&json, &["start_time", "startTime", "timestamp"])?,
        end: time(&json, &["end_time", "endTime"])?,
        is_unfinished: json.get("end_time").is_some_and(Value::is_null) || json["_ended"] == false,
        ..Span::default()
    };
    // JavaScript's console exporter gives a duration in place of the end.
    if span.end == 0
        && let Some(duration) = json["duration"].as_f64()
    {
        span.end = span.start.saturating_add(duration as u64);
    }
    let status = field(&json, STATUS);
    let status_name = status.as_str().unwrap_or_default();
    if status == 2 || status_name.to_ascii_uppercase().ends_with("ERROR") {
        span.error = Some(text(&json, ERROR));
    }
    match take(&mut json, "attributes") {
        Value::Object(attributes) => span.attributes = attributes,
        Value::Null => {}
        _ => return Err("its `attributes` are not an object".to_owned()),
    }
    for key in ["events", "span_events"] {
        if let Value::Array(events) = take(&mut json, key) {
            for mut event in events {
                if let Value::Object(attributes) = take(&mut event, "attributes") {
                    span.add_event(&text(&event, &["name", "event_name"]), attributes);
                }
            }
        }
    }
    skip_value(&json)?;
    Ok(span)
}
