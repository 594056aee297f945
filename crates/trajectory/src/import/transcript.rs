//! Splits a text into JSON documents, and hands each to the reader of its source.

use dryturn_messages::wire::{Raw, Reader};

use super::builder::Builder;
use super::document::{Document, Source};
use super::{atif, dryturn, exchange, message_list, otel};
use crate::Record;

/// The runs in a text of JSON or JSON Lines.
pub(super) fn read(text: &str) -> Result<Vec<Record>, String> {
    if let Some(run) = message_list::read_plain(text) {
        return Ok(vec![run]);
    }
    let mut transcript = Transcript::default();
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<Raw<'_>>();
    while let Some(document) = documents.next() {
        let document =
            document.map_err(|cause| format!("it is not JSON or JSON Lines: {cause}"))?;
        if let Err(why) = transcript.add(document) {
            let end = documents.byte_offset();
            let start = end - document.json().len();
            return Err(with_line(why, &text[..start], &text[end..]));
        }
    }
    transcript.finish()
}

/// Says on which line a bad document begins, given the text around it, unless it is the only one.
fn with_line(why: String, before: &str, after: &str) -> String {
    let line = 1 + before.matches('\n').count();
    if line == 1 && after.trim().is_empty() {
        why
    } else {
        format!("line {line}: {why}")
    }
}

/// What the documents of one text add up to.
#[derive(Default)]
struct Transcript {
    /// From the documents that each hold a whole run.
    runs: Vec<Record>,
    /// Single messages and responses, which make one run between them.
    single_messages: Reader,
    /// OpenTelemetry exports, which also make one run between them.
    trace: Option<otel::Exports>,
}

impl Transcript {
    fn add(&mut self, raw: Raw<'_>) -> Result<(), String> {
        if raw.is_list() {
            self.add_list(&raw.read::<Vec<_>>()?)
        } else {
            self.add_object(raw)
        }
    }

    fn add_object(&mut self, raw: Raw<'_>) -> Result<(), String> {
        let document = Document::read(raw)?;
        match document.source(raw)? {
            Source::Atif => self.runs.push(atif::read(raw)?),
            Source::Record(record) => self.runs.push(dryturn::read_record(record)?),
            Source::Calls(calls) => self.runs.push(dryturn::read_trajectory(calls, &document)?),
            Source::Request => self.runs.push(exchange::read_request(&document)?),
            Source::Response => {
                let response = exchange::read_response(&document)?;
                self.single_messages.messages.extend(response);
            }
            Source::OpenTelemetry => self.trace.get_or_insert_default().add(raw)?,
            Source::Message => self
                .single_messages
                .entry(raw)
                .map_err(|why| format!("this is no known kind of transcript or message: {why}"))?,
        }
        Ok(())
    }

    /// A list holds messages or, failing that, calls or whole runs.
    fn add_list(&mut self, items: &[Raw<'_>]) -> Result<(), String> {
        let Some(&first) = items.first() else {
            return Err("the list is empty, so it is no transcript".to_owned());
        };
        match message_list::read_messages(items) {
            Ok(messages) => self.runs.push(message_list::record(messages)?),
            Err(_) if dryturn::is_call(first) => self.runs.push(dryturn::read_calls(items)?),
            Err(_) if is_run(first) => self.add_runs(items)?,
            Err(why) => return Err(why),
        }
        Ok(())
    }

    fn add_runs(&mut self, runs: &[Raw<'_>]) -> Result<(), String> {
        for (index, &run) in runs.iter().enumerate() {
            let in_item = |why: &str| format!("item {}: {why}", index + 1);
            // This bounds the recursion.
            if is_list_of_lists(run) {
                return Err(in_item("lists nest too deeply to be a transcript"));
            }
            self.add(run).map_err(|why| in_item(&why))?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Record>, String> {
        let messages = self.single_messages.messages;
        if !messages.is_empty() {
            self.runs.push(Builder::record_of(messages));
        }
        if let Some(exports) = self.trace {
            self.runs.push(otel::read(exports)?);
        }
        if self.runs.is_empty() {
            return Err("it holds no messages".to_owned());
        }
        Ok(self.runs)
    }
}

fn is_run(raw: Raw<'_>) -> bool {
    raw.is_list() || Document::read(raw).is_ok_and(|document| document.holds_a_run())
}

fn is_list_of_lists(raw: Raw<'_>) -> bool {
    raw.json()
        .strip_prefix('[')
        .is_some_and(|inside| inside.trim_start().starts_with('['))
}
