//! Reading a transcript, whatever wrote it. The format is known by its shape.
//!
//! `transcript` splits a text into JSON documents, `sources` and `document` say what wrote each,
//! and `builder` makes a run record of what is read. A new source needs a module that reads it and
//! a line in `sources`. Whatever it does not read goes through `Raw::skip` or `Raw::read_whole`,
//! which refuse the file if a call may be there.

mod adk_branches;
mod adk_eval_set;
mod adk_session;
mod atif;
mod builder;
mod continuation;
mod document;
mod dryturn;
mod exchange;
mod frameworks;
mod gemini;
mod items;
mod message_list;
mod open_calls;
mod otel;
mod outcome;
mod prompts;
mod python_numbers;
mod response;
mod sent;
mod source;
mod sources;
mod transcript;

use std::path::Path;

use dryturn_text::{MAX_STORED_BYTES, read_text};

use crate::{Record, Trajectory};

pub(crate) use dryturn::is_call_list;

/// A text that is no transcript.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ImportError(String);

impl ImportError {
    fn in_file(path: &Path, why: &str) -> Self {
        Self(format!("{}: {why}", path.display()))
    }
}

/// The runs in a transcript: one, unless it holds several conversations, such as one to a line.
///
/// It may be JSON or JSON Lines from OpenAI Chat or Responses, Anthropic Messages, LangChain,
/// OpenTelemetry's GenAI conventions, ATIF or dryturn. Anything else is an error.
pub fn import(text: &str) -> Result<Vec<Record>, ImportError> {
    transcript::read(text.trim_start_matches('\u{feff}'), false).map_err(ImportError)
}

/// The runs in a file, as [`import`] reads them.
pub fn import_file(path: impl AsRef<Path>) -> Result<Vec<Record>, ImportError> {
    read_file(path.as_ref(), false)
}

/// Like [`import_file`], with as much of each run's [`model_input`](Record::model_input) as the file shows.
pub fn import_file_with_model_input(path: impl AsRef<Path>) -> Result<Vec<Record>, ImportError> {
    read_file(path.as_ref(), true)
}

fn read_file(path: &Path, with_model_input: bool) -> Result<Vec<Record>, ImportError> {
    read_text(path, MAX_STORED_BYTES)
        .and_then(|text| transcript::read(&text, with_model_input))
        .map_err(|why| ImportError::in_file(path, &why))
}

impl Trajectory {
    /// The trajectory of the one run in a transcript file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, ImportError> {
        let path = path.as_ref();
        only_trajectory(import_file(path)?).map_err(|why| ImportError::in_file(path, &why))
    }
}

/// Reads the one run in a transcript.
impl std::str::FromStr for Trajectory {
    type Err = ImportError;

    fn from_str(text: &str) -> Result<Self, ImportError> {
        only_trajectory(import(text)?).map_err(ImportError)
    }
}

fn only_trajectory(mut runs: Vec<Record>) -> Result<Trajectory, String> {
    if runs.len() != 1 {
        let count = runs.len();
        return Err(format!("it holds {count} runs, and one is needed here"));
    }
    Ok(runs.remove(0).trajectory)
}
