//! OTLP's JSON, reduced to spans with plain attributes.

use dryturn_messages::wire::{Raw, skip_value_except};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::fields::{field, list, text, time};
use super::span::Span;

/// The spans and log records of OTLP's exports.
#[derive(Default)]
pub(super) struct Signals {
    pub(super) spans: Vec<Span>,
    pub(super) log_records: Vec<LogRecord>,
}

/// An event that was exported apart from its span.
pub(super) struct LogRecord {
    pub(super) trace_id: String,
    pub(super) span_id: String,
    pub(super) name: String,
    pub(super) attributes: Map<String, Value>,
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

impl Signals {
    pub(super) fn add_export(&mut self, export: Raw<'_>) -> Result<(), String> {
        self.add_level(export.read_whole()?)
    }

    pub(super) fn add_span(&mut self, span: Raw<'_>) -> Result<(), String> {
        let span = span.read()?;
        skip_value_except(&span, &["attributes", "events"])?;
        for attribute in list(&span, "attributes") {
            skip_value_except(attribute, &["key", "value"])?;
        }
        self.spans.push(read_span(&span)?);
        Ok(())
    }

    fn add_level(&mut self, level: Level<'_>) -> Result<(), String> {
        for span in level.spans.unwrap_or_default() {
            self.add_span(span)?;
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
}

/// Protobuf's JSON allows two spellings of each field.
fn read_span(json: &Value) -> Result<Span, String> {
    let status = &json["status"]["code"];
    let mut span = Span {
        trace_id: text(json, &["traceId", "trace_id"]),
        id: text(json, &["spanId", "span_id"]),
        parent_id: text(json, &["parentSpanId", "parent_span_id"]),
        name: text(json, &["name"]),
        start: time(json, &["startTimeUnixNano", "start_time_unix_nano"])?,
        end: time(json, &["endTimeUnixNano", "end_time_unix_nano"])?,
        attributes: key_values(list(json, "attributes")),
        ..Span::default()
    };
    if status == 2 || status == "STATUS_CODE_ERROR" {
        span.error = Some(text(json, &["status/message"]));
    }
    for event in list(json, "events") {
        span.add_event(
            &text(event, &["name"]),
            key_values(list(event, "attributes")),
        );
    }
    Ok(span)
}

fn read_log_record(json: &Value) -> LogRecord {
    let mut attributes = key_values(list(json, "attributes"));
    let mut name = field(json, &["eventName", "event_name"]);
    if name.is_null() {
        name = attributes.get("event.name").unwrap_or(name);
    }
    let name = name.as_str().unwrap_or_default().to_owned();
    if name == Span::CHOICE_EVENT
        && let Value::Object(choice) = any_value(&json["body"])
    {
        attributes.extend(choice);
    }
    LogRecord {
        trace_id: text(json, &["traceId", "trace_id"]),
        span_id: text(json, &["spanId", "span_id"]),
        name,
        attributes,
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
