//! What a row is, whichever format it came from, and how many a file may have.

use std::borrow::Cow;
use std::collections::BTreeMap;

use dryturn_messages::{json_text, parse_json};
use serde_json::Value;

use super::spelling;
use crate::file::yaml::Shape;
use crate::{LoadError, Place};

pub(super) const MAX_ROWS: usize = 1_000_000;
const MAX_CELLS: usize = 10_000_000;

/// The columns that stand for the scenario's keys of the same name, where it has none.
pub(super) const STAND_INS: [&str; 4] = ["input", "context", "expected_output", "metadata"];
/// The column of a row's own checks.
pub(super) const CHECKS: &str = "expected";
/// The column of an answer that was recorded.
pub(super) const ANSWER: &str = "actual_output";

/// One row of a dataset: its cells, each under the [`column_key`] of its column.
///
/// Cells of CSV and TSV are always text. Those of JSON and YAML keep their types.
pub type Row = BTreeMap<String, Value>;

/// The key under which a [`Row`] has the column `name`: trimmed, in lower case, and with one space
/// between words.
///
/// ```
/// assert_eq!(dryturn_eval::column_key(" Order  ID "), "order id");
/// ```
pub fn column_key(name: &str) -> String {
    let words: Vec<_> = name.split_whitespace().collect();
    words.join(" ").to_lowercase()
}

/// How cells were typed, by row and column. It has only those that JSON would write in another way.
pub(super) type Spellings = BTreeMap<usize, Vec<(String, Value)>>;

/// A row, with the spelling of its numbers and booleans.
#[derive(Clone, Copy)]
pub(super) struct Cells<'r> {
    pub(super) row: &'r Row,
    pub(super) typed: &'r [(String, Value)],
}

impl<'r> Cells<'r> {
    pub(super) fn get(self, column: &str) -> Option<Cell<'r>> {
        let typed = self.typed.iter().find(|(name, _)| name == column);
        Some(Cell {
            value: Cow::Borrowed(self.row.get(column)?),
            typed: Cow::Borrowed(typed.map_or(&Value::Null, |(_, typed)| typed)),
        })
    }
}

pub(super) struct Cell<'r> {
    pub(super) value: Cow<'r, Value>,
    /// The shape of `value` with the spelling of its numbers and booleans, or null.
    typed: Cow<'r, Value>,
}

impl Cell<'_> {
    /// Whether it is null, or text with nothing in it.
    pub(super) fn is_blank(&self) -> bool {
        self.value.is_null() || self.value.as_str().is_some_and(|it| it.trim().is_empty())
    }

    /// Whether it is a list, or text that is written as one. `[1]` and `[REDACTED]` are plain text.
    pub(super) fn looks_like_a_list(&self) -> bool {
        let Some(text) = self.value.as_str() else {
            return self.value.is_array();
        };
        let Some(items) = text.trim().strip_prefix('[') else {
            return false;
        };
        let begins_with_a_quote = items.trim_start().starts_with(['"', '\'']);
        (begins_with_a_quote && items.ends_with(']'))
            || (items.contains(',') && parse_json(text).is_ok())
    }

    pub(super) fn text(&self) -> Cow<'_, str> {
        match self.typed.as_str() {
            Some(typed) => typed.into(),
            None => json_text(&self.value),
        }
    }

    /// What it says as JSON, if it is text.
    pub(super) fn parsed(self) -> serde_json::Result<Self> {
        let Some(json) = self.value.as_str() else {
            return Ok(self);
        };
        let value = parse_json(json)?;
        let mut typed = Value::Null;
        if spelling::may_differ(json) {
            typed = spelling::of_json(json);
        }
        Ok(Self {
            value: Cow::Owned(value),
            typed: Cow::Owned(typed),
        })
    }

    /// Its value, as it would be read if it were written at a place of this shape.
    pub(super) fn written_at(self, shape: &Shape) -> Value {
        let mut value = self.value.into_owned();
        shape.restore_text(&mut value, &self.typed);
        value
    }
}

/// Refuses a file by its counts, before it is held as rows that are many times its size.
pub(super) fn check_size(rows: usize, cells: usize, file: &Place) -> Result<(), LoadError> {
    if rows > MAX_ROWS || cells > MAX_CELLS {
        return Err(file.error(format!(
            "the file is past a limit: {MAX_ROWS} rows or {MAX_CELLS} cells"
        )));
    }
    Ok(())
}
