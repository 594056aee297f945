//! A file's text, and the values that were written in it.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_saphyr::Location;

use super::errors::{MAX_DEPTH, MAX_NODES, explain};
use super::forms::{At, Form, NoKeys, Written};
use crate::{Command, LoadError, Place};

const MAX_FILE_BYTES: usize = 64 << 20;

/// A file's text.
pub(crate) struct Source {
    file: Place,
    dir: PathBuf,
    pub(crate) text: String,
}

impl Source {
    pub(crate) fn read(path: &Path) -> Result<Self, LoadError> {
        let file = Place::whole(path);
        let text =
            dryturn_text::read_text(path, MAX_FILE_BYTES).map_err(|cause| file.error(cause))?;
        Ok(Self {
            file,
            dir: folder_of(path).to_owned(),
            text,
        })
    }

    /// The file's one document, or `None` if it is empty.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<Option<T>, LoadError> {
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
            let place = match error.location() {
                Some(location) => self.place_of(location),
                None => self.file.clone(),
            };
            place.error(explain(error))
        })
    }

    /// A source for values that were not read from this text, and so stand at `place`.
    pub(crate) fn standing_in(&self, place: &Place) -> Self {
        Self {
            file: place.clone(),
            dir: self.dir.clone(),
            text: String::new(),
        }
    }

    /// Changes whenever the text does, but not with its line endings.
    pub(crate) fn digest(&self) -> u128 {
        crate::digest::digest(&self.text.replace('\r', "")).as_u128()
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

    pub(crate) fn place<T>(&self, spec: &At<T>) -> Place {
        self.place_of(spec.defined)
    }

    /// A path as this file names it.
    pub(crate) fn path(&self, named: impl AsRef<Path>) -> PathBuf {
        let path = self.dir.join(named);
        path.strip_prefix(".").unwrap_or(&path).to_owned()
    }

    pub(crate) fn command(&self, argv: At<Vec<String>>) -> Result<Command, LoadError> {
        if argv.value.is_empty() {
            return Err(self
                .place(&argv)
                .error("a command needs a program: [PROGRAM, ARGUMENT…]"));
        }
        Ok(Command::new(argv.value).in_dir(&self.dir))
    }

    /// The folder that holds the file.
    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    /// The same file with other text at these places. Each is padded, so no other value moves.
    pub(crate) fn replacing(&self, parts: &[(Range<usize>, &str)]) -> Self {
        let mut text = self.text.clone();
        for (range, part) in parts {
            let width = range.len();
            if part.len() <= width && text.get(range.clone()).is_some_and(|it| !it.contains('\n')) {
                text.replace_range(range.clone(), &format!("{part:width$}"));
            }
        }
        Self {
            text,
            ..self.standing_in(&self.file)
        }
    }

    /// A value as it was typed, if it was read from this text.
    pub(crate) fn typed<T>(&self, value: &At<T>) -> Option<&str> {
        let typed = self.text.get(value.bytes()?)?;
        Some(typed).filter(|typed| !typed.is_empty())
    }

    /// The whole `T`, or else the texts of the short form, each as it was typed: `1.50` is not `1.5`.
    pub(crate) fn written<T>(&self, form: At<Form<T>>) -> Written<T> {
        let typed = self.typed(&form);
        match form.value {
            Form::Whole(whole) => Written::Whole(whole),
            Form::Nothing => Written::Short(Vec::new()),
            Form::Text(text) => Written::Short(vec![text]),
            Form::Scalar(value) => {
                let text = typed.map_or_else(|| value.to_string(), str::to_owned);
                Written::Short(vec![text])
            }
            Form::List(texts) => Written::Short(texts),
        }
    }

    /// Text or a list of texts.
    pub(crate) fn list(&self, form: At<Form<NoKeys>>) -> Vec<String> {
        let Written::Short(texts) = self.written(form);
        texts
    }

    /// The whole `T`, which `short` makes from one text or none.
    pub(crate) fn whole<T>(
        &self,
        form: At<Form<T>>,
        short: impl FnOnce(Option<String>) -> Option<T>,
    ) -> Result<T, LoadError> {
        let place = self.place(&form);
        let mut texts = match self.written(form) {
            Written::Whole(whole) => return Ok(whole),
            Written::Short(texts) => texts,
        };
        match texts.len() {
            0 => short(None).ok_or_else(|| place.error("a value is missing here")),
            1 => short(texts.pop()).ok_or_else(|| place.error("expected keys and values")),
            _ => Err(place.error("expected one name, not a list")),
        }
    }

    /// `30s`, `8d`, `1h 30m`, or a number of seconds.
    pub(crate) fn duration(&self, written: At<String>) -> Result<Duration, LoadError> {
        let text = &written.value;
        if let Ok(seconds) = text.parse()
            && let Ok(duration) = Duration::try_from_secs_f64(seconds)
        {
            return Ok(duration);
        }
        humantime::parse_duration(text).map_err(|_| {
            let why = format!("`{text}` is not a duration such as `500ms`, `30s` or `8d`");
            self.place(&written).error(why)
        })
    }
}

/// The folder that holds `file`.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
