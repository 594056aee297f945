//! Reading a transcript, whatever wrote it. The format is known by its shape.

mod builder;
mod document;
mod otel;
mod spans;

use std::path::Path;

use dryturn_messages::wire::{Raw, Reader};

use crate::{Record, Trajectory};
use builder::Builder;
use document::{Content, Document};

/// A text that is no transcript.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ImportError(String);

/// The runs in a transcript: one, unless it holds several conversations, such as one to a line.
///
/// It may be JSON or JSON Lines from OpenAI Chat or Responses, Anthropic Messages, LangChain,
/// OpenTelemetry's GenAI conventions, ATIF or dryturn. Anything else is an error.
pub fn import(text: &str) -> Result<Vec<Record>, ImportError> {
    read(text.trim_start_matches('\u{feff}')).map_err(ImportError)
}

/// The runs in a file, as [`import`] reads them.
pub fn import_file(path: impl AsRef<Path>) -> Result<Vec<Record>, ImportError> {
    let path = path.as_ref();
    dryturn_text::read_text(path, dryturn_text::MAX_STORED_BYTES)
        .and_then(|text| read(&text))
        .map_err(|why| ImportError(format!("{}: {why}", path.display())))
}

fn read(text: &str) -> Result<Vec<Record>, String> {
    if let Some(messages) = Reader::of_plain_list(text).filter(|messages| !messages.is_empty()) {
        return Ok(vec![Builder::of(messages)]);
    }
    let invalid = |cause| format!("it is not JSON or JSON Lines: {cause}");
    let mut gathered = Gathered::default();

    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<Raw<'_>>();
    let (mut line, mut counted) = (1, 0);
    while let Some(document) = documents.next() {
        let document = document.map_err(invalid)?;
        let start = documents.byte_offset() - document.json().len();
        line += text[counted..start]
            .bytes()
            .filter(|&byte| byte == b'\n')
            .count();
        counted = start;
        let alone = line == 1 && text[documents.byte_offset()..].trim().is_empty();
        gathered.document(document).map_err(|why| {
            if alone {
                why
            } else {
                format!("line {line}: {why}")
            }
        })?;
    }
    gathered.finish()
}

/// Whether `json` is a list that is empty, or begins with a tool's name or with `{name, …}`.
pub(crate) fn lists_calls(json: &str) -> bool {
    let Some(inside) = json.trim_start().strip_prefix('[') else {
        return false;
    };
    let first = <Raw<'_> as serde::Deserialize>::deserialize(
        &mut serde_json::Deserializer::from_str(inside),
    );
    let is_typed = |first| Document::of(first).is_ok_and(|document| document.is_typed());
    first.map_or(inside.trim_start().starts_with(']'), |first| {
        first.text().is_some() || (document::is_call(first) && !is_typed(first))
    })
}

/// What the documents of one text add up to.
#[derive(Default)]
struct Gathered {
    runs: Vec<Record>,
    /// Single messages, which make one run between them.
    loose: Reader,
    spans: spans::Spans,
}

impl Gathered {
    fn list(&mut self, items: &[Raw<'_>]) -> Result<(), String> {
        let first = *items
            .first()
            .ok_or("the list is empty, so it is no transcript")?;
        let mut reader = Reader::default();
        let run = match reader.entries(items) {
            Ok(()) if reader.messages.is_empty() => {
                return Err("it has only system messages".to_owned());
            }
            Ok(()) => Builder::of(reader.messages),
            Err(_) if document::is_call(first) => document::calls(items)?,
            Err(_)
                if first.is_list()
                    || Document::of(first).is_ok_and(|document| document.is_a_run()) =>
            {
                return (1..).zip(items).try_for_each(|(number, item)| {
                    self.item(*item)
                        .map_err(|why| format!("item {number}: {why}"))
                });
            }
            Err(why) => return Err(why),
        };
        self.runs.push(run);
        Ok(())
    }

    /// One of a list of runs. It cannot be such a list itself, which bounds the recursion.
    fn item(&mut self, raw: Raw<'_>) -> Result<(), String> {
        if raw
            .json()
            .strip_prefix('[')
            .is_some_and(|rest| rest.trim_start().starts_with('['))
        {
            return Err("lists nest too deeply to be a transcript".to_owned());
        }
        self.document(raw)
    }

    fn document(&mut self, raw: Raw<'_>) -> Result<(), String> {
        if raw.is_list() {
            return self.list(&raw.read::<Vec<_>>()?);
        }
        match Document::of(raw)?.content(raw)? {
            Content::Run(run) => self.runs.push(*run),
            Content::Trace => self.spans.add(raw)?,
            Content::Message => self
                .loose
                .entry(raw)
                .map_err(|why| format!("this is no known kind of transcript or message: {why}"))?,
            Content::Response(response) => {
                self.loose.messages.extend(response);
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<Record>, String> {
        if !self.loose.messages.is_empty() {
            self.runs.push(Builder::of(self.loose.messages));
        }
        if self.spans.was_fed() {
            self.runs.push(otel::record(self.spans)?);
        }
        if self.runs.is_empty() {
            Err("it holds no messages".to_owned())
        } else {
            Ok(self.runs)
        }
    }
}

impl Trajectory {
    /// The trajectory of the one run in a transcript file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ImportError> {
        only(import_file(&path)?)
            .map_err(|why| ImportError(format!("{}: {why}", path.as_ref().display())))
    }
}

/// Reads the one run in a transcript.
impl std::str::FromStr for Trajectory {
    type Err = ImportError;

    fn from_str(text: &str) -> Result<Self, ImportError> {
        only(import(text)?).map_err(ImportError)
    }
}

fn only(runs: Vec<Record>) -> Result<Trajectory, String> {
    match <[Record; 1]>::try_from(runs) {
        Ok([run]) => Ok(run.trajectory),
        Err(runs) => Err(format!(
            "it holds {} runs, and one is needed here",
            runs.len()
        )),
    }
}
