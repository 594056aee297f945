//! JSON that has been checked but not yet read, for fields whose type varies.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Arguments;

/// A piece of valid JSON, borrowed from its document. Null, as an `Option`, is `None`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(transparent)]
pub struct Raw<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> Raw<'a> {
    /// Its JSON.
    pub fn json(self) -> &'a str {
        self.0.get()
    }

    /// Whether it is a list.
    pub fn is_list(self) -> bool {
        self.json().starts_with('[')
    }

    /// Whether it is an object.
    pub fn is_object(self) -> bool {
        self.json().starts_with('{')
    }

    /// Reads it as a `T`. The error has no position, which would be one within this piece only.
    pub fn read<T: Deserialize<'a>>(self) -> Result<T, String> {
        serde_json::from_str(self.json()).map_err(|error| crate::json_fault(&error))
    }

    /// The string that it is, if it is one.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let inside = self.json().strip_prefix('"')?.strip_suffix('"')?;
        if !inside.contains('\\') {
            return Some(Cow::Borrowed(inside));
        }
        // Half of a surrogate pair is valid JSON, and JavaScript leaves them where it cuts a string.
        match self.read() {
            Ok(unescaped) => Some(Cow::Owned(unescaped)),
            Err(_) => Some(Cow::Borrowed(inside)),
        }
    }

    /// The string that it is, or else its JSON.
    pub fn text_or_json(self) -> Cow<'a, str> {
        self.text().unwrap_or(Cow::Borrowed(self.json()))
    }

    /// Its value, or its text if it nests too deeply or cannot be read.
    pub fn value(self) -> Value {
        match self.read() {
            Ok(value) if !crate::too_deep(&value) => value,
            _ => self.text_or_json().into(),
        }
    }

    /// It, as a call's arguments: an object, or the text of one.
    pub fn arguments(self) -> Arguments {
        Arguments::parse(&self.text_or_json())
    }
}

/// The text of a field that may be absent.
pub(super) fn text(field: Option<Raw<'_>>) -> Cow<'_, str> {
    field.map(Raw::text_or_json).unwrap_or_default()
}
