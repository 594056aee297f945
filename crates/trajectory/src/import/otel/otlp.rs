//! OTLP's JSON, reduced to spans with plain attributes.

use std::collections::HashMap;

use dryturn_messages::json_text;
use dryturn_messages::wire::Raw;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::span::Span;

/// The event that carries a model's reply.
const CHOICE_EVENT: &str = "gen_ai.choice";

/// The spans and log records of any number of exports.
#[derive(Default)]
pub(in crate::import) struct Exports {
    spans: Vec<Span>,
    log_records: Vec<LogRecord>,
}

struct LogRecord {
    trace_id: String,
    span_id: String,
    attributes: Map<String, Value>,
}

/// An export, a resource or a scope. Only one span at a time becomes a `Value`, which is many times
/// the size of its text.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), expecting = "an object")]
struct Level<'a> {
    #[serde(rename = "resourceSpans", alias = "resource_spans", alias = "batches")]
    #[serde(
        alias = "scopeSpans",
        alias = "scope_spans",
        alias = "instrumentationLibrarySpans"
    )]
    of_spans: Option<Vec<Level<'a>>>,
    #[serde(
        rename = "resourceLogs",
        alias = "resource_logs",
        alias = "scopeLogs",
        alias = "scope_logs"
    )]
    of_logs: Option<Vec<Level<'a>>>,
    spans: Option<Vec<Raw<'a>>>,
    #[serde(alias = "logRecords")]
    log_records: Option<Vec<Raw<'a>>>,
}

impl Exports {
    pub(in crate::import) fn add(&mut self, export: Raw<'_>) -> Result<(), String> {
        self.add_level(export.read()?)
    }

    fn add_level(&mut self, level: Level<'_>) -> Result<(), String> {
        for span in level.spans.unwrap_or_default() {
            self.spans.push(read_span(&span.read()?));
        }
        for record in level.log_records.unwrap_or_default() {
            self.log_records.push(read_log_record(&record.read()?));
        }
        for inner in level.of_spans.unwrap_or_default() {
            self.add_level(inner)?;
        }
        for inner in level.of_logs.unwrap_or_default() {
            self.add_level(inner)?;
        }
        Ok(())
    }

    /// The spans in the order in which they began, each once, linked to their parents and with the
    /// attributes of their log records.
    pub(super) fn into_spans(self) -> Vec<Span> {
        let mut spans = self.spans;
        spans.sort_by_key(|span| span.start);
        // Each span's position, by its trace's id and its own.
        let mut positions = HashMap::new();
        // An exporter that retries sends a span twice.
        spans.retain(|span| {
            let next_position = positions.len();
            let id = if span.id.is_empty() {
                format!("#{next_position}")
            } else {
                span.id.clone()
            };
            let key = (span.trace_id.clone(), id);
            let first_position = *positions.entry(key).or_insert(next_position);
            first_position == next_position
        });
        for span in &mut spans {
            let parent = (span.trace_id.clone(), span.parent_id.clone());
            span.parent = positions.get(&parent).copied();
        }
        for record in self.log_records {
            if let Some(&position) = positions.get(&(record.trace_id, record.span_id)) {
                spans[position].add_attributes(record.attributes);
            }
        }
        spans
    }
}

fn read_span(json: &Value) -> Span {
    let time = |spellings| text(json, spellings).parse().unwrap_or(0);
    let status = &json["status"]["code"];
    let mut span = Span {
        trace_id: text(json, ["traceId", "trace_id"]),
        id: text(json, ["spanId", "span_id"]),
        parent_id: text(json, ["parentSpanId", "parent_span_id"]),
        parent: None,
        name: json["name"].as_str().unwrap_or_default().to_owned(),
        start: time(["startTimeUnixNano", "start_time_unix_nano"]),
        end: time(["endTimeUnixNano", "end_time_unix_nano"]),
        failed: status == 2 || status == "STATUS_CODE_ERROR",
        attributes: key_values(list(json, "attributes")),
    };
    for event in list(json, "events") {
        span.add_attributes(key_values(list(event, "attributes")));
    }
    span.failed |= span.attributes.contains_key("error.type");
    span
}

fn read_log_record(json: &Value) -> LogRecord {
    let mut attributes = key_values(list(json, "attributes"));
    let is_choice = text(json, ["eventName", "event_name"]) == CHOICE_EVENT
        || attributes.get("event.name").and_then(Value::as_str) == Some(CHOICE_EVENT);
    if is_choice {
        attributes.insert(CHOICE_EVENT.to_owned(), any_value(&json["body"]));
    }
    LogRecord {
        trace_id: text(json, ["traceId", "trace_id"]),
        span_id: text(json, ["spanId", "span_id"]),
        attributes,
    }
}

/// The list under `key`, which is empty if there is none.
fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map_or(&[], Vec::as_slice)
}

/// A field as text, which is empty if there is none. Protobuf's JSON allows two spellings.
fn text(object: &Value, spellings: [&str; 2]) -> String {
    match spellings.iter().find_map(|key| object.get(key)) {
        Some(value) => json_text(value).into_owned(),
        None => String::new(),
    }
}

/// A list of `{key, value}` as an object.
fn key_values(entries: &[Value]) -> Map<String, Value> {
    let mut object = Map::new();
    for entry in entries {
        if let Some(key) = entry["key"].as_str() {
            object.insert(key.to_owned(), any_value(&entry["value"]));
        }
    }
    object
}

/// An `AnyValue`, such as `{"intValue": "3"}`, as the value that it wraps.
fn any_value(any: &Value) -> Value {
    let Some((kind, inner)) = any.as_object().and_then(|wrapper| wrapper.iter().next()) else {
        return Value::Null;
    };
    match kind.as_str() {
        "intValue" | "int_value" => match inner.as_str().map(str::parse::<i64>) {
            Some(Ok(number)) => number.into(),
            _ => inner.clone(),
        },
        "arrayValue" | "array_value" => list(inner, "values").iter().map(any_value).collect(),
        "kvlistValue" | "kvlist_value" => key_values(list(inner, "values")).into(),
        _ => inner.clone(),
    }
}
