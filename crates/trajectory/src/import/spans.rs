//! OTLP's JSON, reduced to spans with plain attributes.

use std::collections::HashMap;

use dryturn_messages::wire::Raw;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Default)]
pub(super) struct Span {
    pub(super) trace: String,
    id: String,
    parent_id: String,
    /// The position of its parent.
    pub(super) parent: Option<usize>,
    pub(super) name: String,
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) failed: bool,
    pub(super) attributes: Map<String, Value>,
}

#[derive(Default)]
pub(super) struct Spans {
    spans: Vec<Span>,
    /// The attributes of log records, by the trace and span that they belong to.
    logged: Vec<((String, String), Map<String, Value>)>,
    fed: bool,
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

fn list<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map_or(&[], Vec::as_slice)
}

/// The first of `keys` that is there. Protobuf's JSON allows two spellings.
fn text(object: &Value, keys: [&str; 2]) -> String {
    keys.iter()
        .find_map(|key| object.get(key))
        .map(dryturn_messages::json_text)
        .unwrap_or_default()
        .into_owned()
}

fn attributes(entries: &[Value]) -> Map<String, Value> {
    entries
        .iter()
        .filter_map(|entry| Some((entry["key"].as_str()?.to_owned(), plain(&entry["value"]))))
        .collect()
}

/// An `AnyValue` as the value that it wraps.
fn plain(any: &Value) -> Value {
    let Some((kind, inner)) = any.as_object().and_then(|wrapper| wrapper.iter().next()) else {
        return Value::Null;
    };
    match kind.as_str() {
        "intValue" | "int_value" => inner
            .as_str()
            .and_then(|digits| digits.parse::<i64>().ok())
            .map_or_else(|| inner.clone(), Value::from),
        "arrayValue" | "array_value" => list(inner, "values").iter().map(plain).collect(),
        "kvlistValue" | "kvlist_value" => attributes(list(inner, "values")).into(),
        _ => inner.clone(),
    }
}

/// The trace and the span that a span or a log record names.
fn owner(item: &Value) -> (String, String) {
    (
        text(item, ["traceId", "trace_id"]),
        text(item, ["spanId", "span_id"]),
    )
}

impl Span {
    fn of(span: &Value) -> Self {
        let ((trace, id), mut own) = (owner(span), attributes(list(span, "attributes")));
        let events = list(span, "events").iter();
        for (key, value) in events.flat_map(|event| attributes(list(event, "attributes"))) {
            own.entry(key).or_insert(value);
        }
        let (code, time) = (&span["status"]["code"], |keys| {
            text(span, keys).parse().unwrap_or(0)
        });
        Self {
            trace,
            id,
            parent_id: text(span, ["parentSpanId", "parent_span_id"]),
            parent: None,
            name: span["name"].as_str().unwrap_or_default().to_owned(),
            start: time(["startTimeUnixNano", "start_time_unix_nano"]),
            end: time(["endTimeUnixNano", "end_time_unix_nano"]),
            failed: code == 2 || code == "STATUS_CODE_ERROR" || own.contains_key("error.type"),
            attributes: own,
        }
    }
}

impl Spans {
    pub(super) fn was_fed(&self) -> bool {
        self.fed
    }

    pub(super) fn add(&mut self, export: Raw<'_>) -> Result<(), String> {
        self.fed = true;
        self.walk(export.read()?)
    }

    fn walk(&mut self, level: Level<'_>) -> Result<(), String> {
        for span in level.spans.into_iter().flatten() {
            self.spans.push(Span::of(&span.read()?));
        }
        for record in level.log_records.into_iter().flatten() {
            self.log(&record.read()?);
        }
        let mut inner = level.of_spans.into_iter().chain(level.of_logs).flatten();
        inner.try_for_each(|level| self.walk(level))
    }

    fn log(&mut self, record: &Value) {
        let mut logged = attributes(list(record, "attributes"));
        if text(record, ["eventName", "event_name"]) == "gen_ai.choice"
            || logged
                .get("event.name")
                .is_some_and(|name| name == "gen_ai.choice")
        {
            logged.insert("gen_ai.choice".to_owned(), plain(&record["body"]));
        }
        self.logged.push((owner(record), logged));
    }

    /// The spans in the order in which they began, each once, linked to their parents.
    pub(super) fn into_tree(self) -> Vec<Span> {
        let mut spans = self.spans;
        spans.sort_by_key(|span| span.start);
        let mut positions = HashMap::new();
        // An exporter that retries sends a span twice.
        spans.retain(|span| {
            let next = positions.len();
            let key = (
                span.trace.clone(),
                if span.id.is_empty() {
                    format!("#{next}")
                } else {
                    span.id.clone()
                },
            );
            *positions.entry(key).or_insert(next) == next
        });
        for span in &mut spans {
            span.parent = positions
                .get(&(span.trace.clone(), span.parent_id.clone()))
                .copied();
        }
        for (owner, logged) in self.logged {
            if let Some(&position) = positions.get(&owner) {
                logged.into_iter().for_each(|(key, value)| {
                    _ = spans[position].attributes.entry(key).or_insert(value)
                });
            }
        }
        spans
    }
}
