//! Tells which source wrote a piece of a trace, and gathers the spans of all the pieces.

use std::collections::HashMap;

use dryturn_messages::wire::{Object, Raw};
use dryturn_text::brief;

use super::span::Span;
use super::{langfuse, langsmith, otlp, phoenix, sdk};
use crate::import::items::Items;

/// How many lists and objects may lie around a span.
const MAX_DEPTH: usize = 6;

/// The keys under which the sources list spans.
const LIST_KEYS: [&str; 6] = ["spans", "observations", "data", "runs", "post", "patch"];
/// The keys under which a trace repeats what its spans say, or has its users' data.
const SUMMARY_KEYS: [&str; 5] = ["trace", "input", "output", "final_output", "metadata"];

enum Format {
    OtlpExport,
    OtlpSpan,
    Sdk,
    Phoenix,
    Langfuse,
    LangSmith,
}

impl Format {
    /// The format of an object that is a span or an OTLP export.
    fn of(object: &Object<'_>) -> Option<Self> {
        let has_any = |keys: &[&str]| keys.iter().any(|key| object.has(key));
        if has_any(&[
            "resourceSpans",
            "resource_spans",
            "batches",
            "resourceLogs",
            "resource_logs",
        ]) {
            return Some(Self::OtlpExport);
        }
        if has_any(&["run_type", "dotted_order"]) {
            return Some(Self::LangSmith);
        }
        let has_start = has_any(&["start_time", "startTime"]);
        if has_start
            && object
                .text("type")
                .is_some_and(|kind| langfuse::is_type(&kind))
        {
            return Some(Self::Langfuse);
        }
        let ids = [
            "context",
            "context.span_id",
            "_spanContext",
            "spanContext",
            "span_id",
            "spanId",
            "traceId",
        ];
        if !object.has("name") || !has_any(&ids) {
            return None;
        }
        let attributes = object.get("attributes");
        if attributes.is_some_and(Raw::is_list)
            || has_any(&["startTimeUnixNano", "start_time_unix_nano"])
        {
            Some(Self::OtlpSpan)
        } else if has_any(&["span_kind", "context.span_id"]) {
            Some(Self::Phoenix)
        } else if has_start || attributes.is_some() {
            Some(Self::Sdk)
        } else {
            None
        }
    }
}

/// Whether an object is a span, or an export of spans.
pub(super) fn is_trace(object: &Object<'_>) -> bool {
    holds_spans(object, 0)
}

fn holds_spans(object: &Object<'_>, depth: usize) -> bool {
    let mut inside = LIST_KEYS
        .iter()
        .chain(&["trace"])
        .filter_map(|key| object.get(key));
    Format::of(object).is_some() || inside.any(|inner| is_spans(inner, depth + 1))
}

/// Whether `raw` holds spans, or is a list whose first item does.
fn is_spans(mut raw: Raw<'_>, depth: usize) -> bool {
    if let Ok(items) = raw.read::<Vec<Raw<'_>>>()
        && let Some(&first) = items.first()
    {
        raw = first;
    }
    depth < MAX_DEPTH && Object::read(raw).is_ok_and(|object| holds_spans(&object, depth))
}

/// The spans and log records of any number of exports.
#[derive(Default)]
pub(super) struct Exports {
    otlp: otlp::Signals,
    langsmith: langsmith::Runs,
    others: Vec<Span>,
}

impl Exports {
    /// Adds a span, or a list or an export of spans, that lies inside `depth` others.
    pub(super) fn add(&mut self, raw: Raw<'_>, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err("it nests too deeply to be a trace".to_owned());
        }
        if raw.is_list() {
            return Items::of_list("span", raw)?.each(|item| self.add(item, depth + 1));
        }
        let object = Object::read(raw)?;
        match Format::of(&object) {
            Some(Format::OtlpExport) => self.otlp.add_export(raw)?,
            Some(Format::OtlpSpan) => self.otlp.add_span(raw)?,
            Some(Format::Sdk) => self.others.push(sdk::read_span(raw.read()?)?),
            Some(Format::Phoenix) => self.others.push(phoenix::read_span(raw.read()?)?),
            Some(Format::Langfuse) => langfuse::add_observation(raw.read()?, &mut self.others)?,
            Some(Format::LangSmith) => self.langsmith.add(raw.read()?)?,
            None => self.add_lists(&object, depth)?,
        }
        Ok(())
    }

    /// Adds the spans that an object lists, under whatever keys.
    fn add_lists(&mut self, object: &Object<'_>, depth: usize) -> Result<(), String> {
        let mut has_spans = false;
        let observations = object.get("observations");
        let has_observations = observations.is_some_and(|list| is_spans(list, depth));
        for (key, value) in object.fields() {
            // Langfuse's export lists them again in its `trace`, without their inputs and outputs.
            if key == "trace" && has_observations {
                continue;
            }
            if (value.is_list() && LIST_KEYS.contains(&key)) || is_spans(value, depth) {
                has_spans = true;
                self.add(value, depth + 1)
                    .map_err(|why| format!("`{key}`: {why}"))?;
            } else if !SUMMARY_KEYS.contains(&key) {
                value.skip().map_err(|why| format!("`{key}`: {why}"))?;
            }
        }
        if !has_spans {
            return Err("it is no known kind of span".to_owned());
        }
        Ok(())
    }

    /// The spans in the order in which they began, each once, linked to their parents and with the
    /// attributes of their log records.
    pub(super) fn into_spans(self) -> Result<Vec<Span>, String> {
        let mut spans = self.otlp.spans;
        spans.extend(self.others);
        spans.extend(self.langsmith.into_spans()?);
        // With a coarse clock, a quick tool begins at the same time as the model call after it.
        spans.sort_by_key(|span| (span.start, span.end));
        let (mut spans, positions) = each_once(spans)?;
        for span in &mut spans {
            let parent = (span.trace_id.clone(), span.parent_id.clone());
            span.parent = positions.get(&parent).copied();
        }
        for record in self.otlp.log_records {
            let key = (record.trace_id, record.span_id);
            match positions.get(&key) {
                Some(&position) => spans[position].add_event(&record.name, record.attributes),
                None if Span::is_reply_event(&record.name, &record.attributes) => {
                    return Err(format!(
                        "a log record has a model's reply, and its span `{}` is missing",
                        key.1
                    ));
                }
                None => {}
            }
        }
        Ok(spans)
    }
}

/// Each span's position, by its trace's id and its own.
type Positions = HashMap<(String, String), usize>;

/// `spans` without the copies that an exporter sends when it retries.
fn each_once(spans: Vec<Span>) -> Result<(Vec<Span>, Positions), String> {
    let mut kept: Vec<Span> = Vec::with_capacity(spans.len());
    let mut positions = Positions::new();
    for span in spans {
        let id = if span.id.is_empty() {
            format!("#{}", kept.len())
        } else {
            span.id.clone()
        };
        let key = (span.trace_id.clone(), id);
        let position = *positions.entry(key).or_insert(kept.len());
        match kept.get(position) {
            None => kept.push(span),
            Some(first) if span.may_be_a_copy_of(first) => {}
            Some(_) => {
                let id = brief(&span.id);
                return Err(format!("two different spans have the id {id}"));
            }
        }
    }
    Ok((kept, positions))
}
