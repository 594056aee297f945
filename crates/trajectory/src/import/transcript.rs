//! Splits a text into JSON documents, and hands each to the reader of its source.

use dryturn_messages::wire::{Object, Raw, Reader};
use dryturn_text::brief;

use super::builder::Builder;
use super::continuation::ResponseIds;
use super::document::Document;
use super::items::Items;
use super::{dryturn, exchange, message_list, otel, python_numbers, sent, sources};
use crate::Record;

/// The runs in a text of JSON or JSON Lines.
pub(super) fn read(text: &str, with_model_input: bool) -> Result<Vec<Record>, String> {
    if !with_model_input && let Some(run) = message_list::read_plain(text) {
        return Ok(vec![run]);
    }
    if let Ok(documents) = Items::of_text(text) {
        return read_documents(&documents, with_model_input);
    }
    let mended = python_numbers::quoted(text);
    let documents = Items::of_text(&mended)
        .map_err(|cause| format!("it is not JSON or JSON Lines: {cause}"))?;
    read_documents(&documents, with_model_input)
}

fn read_documents(documents: &Items<'_>, with_model_input: bool) -> Result<Vec<Record>, String> {
    let mut transcript = Transcript {
        with_model_input,
        ..Transcript::default()
    };
    transcript.add_all(documents, &documents.objects())?;
    transcript.finish(documents)
}

/// What the documents of one text add up to.
#[derive(Default)]
struct Transcript {
    /// From the documents that each hold a whole run.
    runs: Vec<Record>,
    /// Single messages and responses, which make one run between them.
    single_messages: Reader,
    response_ids: ResponseIds,
    with_model_input: bool,
}

impl Transcript {
    /// Adds runs that were read from `documents`.
    fn add_runs(&mut self, runs: impl IntoIterator<Item = Record>, documents: &[Raw<'_>]) {
        for mut run in runs {
            if self.with_model_input {
                sent::add_model_input(&mut run, documents);
            }
            self.runs.push(run);
        }
    }

    /// Adds the documents of a text, or the items of a list of runs. `objects` are those of `items`.
    fn add_all(&mut self, items: &Items<'_>, objects: &[Object<'_>]) -> Result<(), String> {
        if self.with_model_input && objects.iter().any(otel::is_trace) {
            self.runs.push(otel::read_run(items, true)?);
            return Ok(());
        }
        if let Some(read) = sources::reader_of_records(objects) {
            self.add_runs(read(items)?, items.all());
            return Ok(());
        }
        if sources::reader_of_messages(objects).is_some() && !objects.iter().any(is_known_document)
        {
            self.add_runs([message_list::read(items)?], items.all());
            return Ok(());
        }
        let mut objects = objects.iter().peekable();
        items.each(|item| {
            let is_this_item =
                |object: &&Object<'_>| std::ptr::eq(object.raw().json(), item.json());
            match objects.next_if(is_this_item) {
                Some(object) => self.add_object(object),
                None if item.is_list() => self.add_list(item),
                None => Err(format!("{} is no transcript", brief(item.json()))),
            }
        })
    }

    fn add_object(&mut self, object: &Object<'_>) -> Result<(), String> {
        if let Some(read) = sources::reader_of_document(object) {
            self.add_runs(read(object.raw())?, &[object.raw()]);
            return Ok(());
        }
        let document = Document::of(object);
        if matches!(document, Document::Request | Document::Response) {
            self.response_ids.add(object)?;
        }
        match document {
            Document::Record(record) => self.runs.push(dryturn::read_record(record)?),
            Document::Calls(calls) => self.runs.push(dryturn::read_trajectory(calls, object)?),
            Document::Request => self.add_runs([exchange::read_request(object)?], &[object.raw()]),
            Document::Response => exchange::add_response(object, &mut self.single_messages)?,
            Document::Message => self
                .single_messages
                .entry(object.raw())
                .map_err(|why| format!("this is no known kind of transcript or message: {why}"))?,
        }
        Ok(())
    }

    /// A list holds a source's records, or whole runs, or messages, or calls.
    fn add_list(&mut self, list: Raw<'_>) -> Result<(), String> {
        let items = Items::of_list("item", list)?;
        let Some(&first) = items.all().first() else {
            return Err("the list is empty, so it is no transcript".to_owned());
        };
        // This bounds the recursion.
        if items.all().iter().any(|&item| has_list(item)) {
            return Err("lists nest too deeply to be a transcript".to_owned());
        }
        let objects = items.objects();
        let holds_runs = first.is_list() || objects.first().is_some_and(is_run);
        if holds_runs || sources::reader_of_records(&objects).is_some() {
            return self.add_all(&items, &objects);
        }
        let run = match message_list::read(&Items::new("message", items.all().to_vec())) {
            Err(_) if dryturn::is_call(first) => dryturn::read_calls(items.all())?,
            run => run?,
        };
        self.add_runs([run], items.all());
        Ok(())
    }

    fn finish(mut self, documents: &Items<'_>) -> Result<Vec<Record>, String> {
        let reader = std::mem::take(&mut self.single_messages);
        if !reader.messages.is_empty() {
            self.add_runs([Builder::record_of(reader)?], documents.all());
        }
        if self.runs.is_empty() {
            return Err("it holds no messages".to_owned());
        }
        Ok(self.runs)
    }
}

fn is_known_document(object: &Object<'_>) -> bool {
    sources::reader_of_document(object).is_some()
}

/// Whether a list that begins with this object is a list of runs.
fn is_run(object: &Object<'_>) -> bool {
    if is_known_document(object) {
        return true;
    }
    match Document::of(object) {
        Document::Message => false,
        // A call may have an `input` and an `output` too.
        Document::Request | Document::Response => !dryturn::is_call(object.raw()),
        Document::Record(_) | Document::Calls(_) => true,
    }
}

/// Whether this is a list with a list among its items.
fn has_list(raw: Raw<'_>) -> bool {
    raw.is_list()
        && raw
            .read::<Vec<Raw<'_>>>()
            .is_ok_and(|items| items.into_iter().any(Raw::is_list))
}
