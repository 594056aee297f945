//! Reading YAML, and saying where it is wrong.

use std::path::{Path, PathBuf};

use dryturn_text::{did_you_mean, listed};
use serde::de::DeserializeOwned;
use serde_saphyr::{Error, Location, MessageFormatter, UserMessageFormatter};

use super::forms::At;
use crate::{Command, LoadError, Place};

const MAX_FILE_BYTES: usize = 64 << 20;
const MAX_NODES: usize = 10_000_000;
const MAX_DEPTH: usize = 64;

/// A file's text.
pub(crate) struct Source {
    file: Place,
    pub(super) dir: PathBuf,
    pub(super) text: String,
}

impl Source {
    pub(super) fn read(path: &Path) -> Result<Self, LoadError> {
        let file = Place::whole(path);
        let text =
            dryturn_text::read_text(path, MAX_FILE_BYTES).map_err(|cause| file.error(cause))?;
        Ok(Self {
            file,
            dir: super::folder_of(path).to_owned(),
            text,
        })
    }

    /// The file's one document, or `None` if it is empty.
    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<Option<T>, LoadError> {
        let options = serde_saphyr::options! {
            strict_booleans: true,
            leading_zero_numbers_as_strings: true,
            reject_unsupported_tags: true,
            with_snippet: false,
            budget: serde_saphyr::budget! {
                max_nodes: MAX_NODES,
                max_events: 2 * MAX_NODES,
                max_depth: MAX_DEPTH,
                max_total_scalar_bytes: 4 * MAX_FILE_BYTES,
                max_aliases: MAX_NODES,
                max_merge_keys: MAX_NODES,
                enforce_alias_anchor_ratio: false,
            },
        };
        serde_saphyr::from_str_with_options(&self.text, options).map_err(|error| {
            let error = error.original_error();
            error
                .location()
                .map_or_else(|| self.file.clone(), |location| self.place_of(location))
                .error(explain(error))
        })
    }

    /// A source for values that were not read from this text, and so stand at `place`.
    pub(super) fn standing_in(&self, place: &Place) -> Self {
        Self {
            file: place.clone(),
            dir: self.dir.clone(),
            text: String::new(),
        }
    }

    /// Changes whenever the text does, but not with its line endings.
    pub(super) fn digest(&self) -> u128 {
        crate::plan::digest(&self.text.replace('\r', "")).as_u128()
    }

    fn place_of(&self, location: Location) -> Place {
        if location.line() == 0 {
            return self.file.clone();
        }
        Place {
            line: location.line() as u32,
            column: location.column() as u32,
            ..self.file.clone()
        }
    }

    pub(super) fn place<T>(&self, spec: &At<T>) -> Place {
        self.place_of(spec.defined)
    }

    /// A path as this file names it.
    pub(super) fn path(&self, named: impl AsRef<Path>) -> PathBuf {
        let path = self.dir.join(named);
        path.strip_prefix(".")
            .map_or_else(|_| path.clone(), Path::to_owned)
    }

    pub(super) fn command(&self, argv: At<Vec<String>>) -> Result<Command, LoadError> {
        if argv.value.is_empty() {
            return Err(self
                .place(&argv)
                .error("a command needs a program: [PROGRAM, ARGUMENT…]"));
        }
        Ok(Command::new(argv.value).in_dir(&self.dir))
    }
}

fn past_a_limit() -> String {
    format!(
        "the file is past a limit: {MAX_DEPTH} levels of nesting, {MAX_NODES} values, or a million values from aliases"
    )
}

/// The library's words, except where they speak of Rust.
fn explain(error: &Error) -> String {
    let unknown = |kind, name: &str, known: &[&str]| match did_you_mean(name, known.iter().copied())
    {
        nothing if nothing.is_empty() => {
            format!("unknown {kind} `{name}`; expected one of {}", listed(known))
        }
        suggestion => format!("unknown {kind} `{name}`{suggestion}"),
    };
    match error {
        Error::SerdeUnknownField {
            field, expected, ..
        } => unknown("key", field, expected),
        Error::SerdeUnknownVariant {
            variant, expected, ..
        } => unknown("name", variant, expected),
        Error::SerdeMissingField { field, .. } => format!("the key `{field}` is missing"),
        Error::DuplicateMappingKey { key, .. } => {
            format!("the key `{}` is repeated", key.as_deref().unwrap_or("?"))
        }
        Error::MultipleDocuments { .. } => {
            "a file holds one YAML document; remove the `---` or split the file".to_owned()
        }
        Error::SerdeInvalidType { unexpected, .. } if unexpected == "unit value" => {
            "a value is missing here".to_owned()
        }
        Error::SerdeInvalidValue { expected, .. } if expected.contains("nonzero") => {
            "expected a whole number, 1 or more".to_owned()
        }
        Error::InvalidScalar {
            ty: "usize" | "u32" | "u64",
            ..
        } => "expected a whole number, 0 or more".to_owned(),
        Error::InvalidScalar { ty: "f64", .. } => "expected a number".to_owned(),
        Error::InvalidBooleanStrict { .. } => "expected `true` or `false`".to_owned(),
        Error::NullIntoString { .. } => "expected text, found nothing".to_owned(),
        Error::Unexpected {
            expected: "sequence start",
            ..
        } => "expected a list".to_owned(),
        Error::Unexpected {
            expected: "mapping start",
            ..
        } => "expected keys and values".to_owned(),
        Error::Unexpected {
            expected: "string scalar",
            ..
        } => "expected text; put it in quotes if it has `: ` or begins with a bracket".to_owned(),
        Error::Budget { .. } | Error::AliasReplayLimitExceeded { .. } => past_a_limit(),
        // The scanner reads ahead of the budget, and has a limit of its own.
        Error::ExternalMessage { msg, .. } if msg.contains("recursion limit") => past_a_limit(),
        other => UserMessageFormatter.format_message(other).into_owned(),
    }
}
