//! A value of a scenario that has placeholders, and what a row makes of it.
//!
//! Cells are filled in after the scenario has been parsed, and only once, so no text in a cell can
//! change the scenario's structure or be filled in again.

use serde_json::{Value, json};

use super::cells::{Cell, Cells};
use super::placeholders::Placeholder;
use super::position::{Position, Step};

pub(super) struct Slot {
    text: String,
    pub(super) placeholders: Vec<Placeholder>,
    position: Position,
    reading: Reading,
    is_a_pattern: bool,
    refuses_blanks: bool,
    takes_null: bool,
    /// Whether it is all of a text that must not be found. A list read as text never would be.
    is_forbidden_text: bool,
}

/// How a cell is read.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// As text, or as a list where one may stand.
    Text,
    /// As a part of a regular expression, in which it matches only itself.
    InRegex,
    /// As a part of a statement, between quotes.
    InSql,
    /// As one of the names that may stand there, or as a JSON object.
    Name,
    /// With the type that it has.
    AsItIs,
    /// As JSON, since text cannot stand there.
    Json,
}

impl Slot {
    pub(super) fn new(text: &str, placeholders: Vec<Placeholder>, position: Position) -> Self {
        let is_whole = matches!(&placeholders[..], [only] if only.range.len() == text.len());
        let reading = Reading::at(&position, is_whole);
        // A blank would leave the check with nothing to look for, or with nothing to find.
        let empties_a_check = position.is_in_a_check()
            && (reading == Reading::Text || position.is_in_a_negative_check());
        let is_needed = empties_a_check
            || reading == Reading::Json
            || position.is_arguments()
            || position.key() == "$contains";
        Self {
            text: text.to_owned(),
            placeholders,
            reading,
            is_a_pattern: position.is_a_pattern(),
            refuses_blanks: position.is_a_regex() || (is_whole && is_needed),
            is_forbidden_text: is_whole
                && reading == Reading::Text
                && position.forbids_text()
                && !position.is_a_regex(),
            takes_null: position.takes_null() && reading == Reading::AsItIs,
            position,
        }
    }

    /// Its placeholder, if it has one and nothing else.
    fn whole(&self) -> Option<&Placeholder> {
        let first = self.placeholders.first()?;
        (first.range.len() == self.text.len()).then_some(first)
    }

    /// YAML of the right type for its place, if its own text is not.
    pub(super) fn stand_in(&self) -> Option<&'static str> {
        let shape = &self.position.shape;
        if self.whole().is_none() || shape.takes_any_json() || shape.takes_any_text() {
            return None;
        }
        let by_type = [
            ("array", "[]"),
            ("integer", "1"),
            ("number", "1"),
            ("boolean", "true"),
            ("object", "{}"),
        ];
        let typed = by_type.into_iter().find(|(kind, _)| shape.takes(kind));
        shape.shortest_name().or(typed.map(|(_, yaml)| yaml))
    }

    /// Puts the cells of `row` in its place in `scenario`.
    pub(super) fn fill(&self, scenario: &mut Value, row: Cells<'_>) -> Result<(), String> {
        let mut value = match self.whole() {
            Some(placeholder) => self.value_of(self.cell(placeholder, row)?, placeholder)?,
            None => self.joined(row)?.into(),
        };
        if self.is_a_pattern && may_be_an_operator(&value) {
            value = json!({"$literal": value});
        }
        let mut place = scenario;
        for step in &self.position.path {
            place = match step {
                Step::Key(key) => &mut place[key],
                Step::Item(position) => &mut place[position],
            };
        }
        *place = value;
        Ok(())
    }

    fn cell<'r>(&self, placeholder: &Placeholder, row: Cells<'r>) -> Result<Cell<'r>, String> {
        let column = &placeholder.column;
        let mut cell = row
            .get(column)
            .ok_or_else(|| format!("it has no `{column}`"))?;
        let is_a_forbidden_list = self.is_forbidden_text && cell.looks_like_a_list();
        if is_a_forbidden_list && matches!(self.position.path.last(), Some(Step::Item(_))) {
            return Err(format!(
                "`{column}` is a list inside a list; write its placeholder in place of the whole list"
            ));
        }
        let is_json = match self.reading {
            Reading::Text => is_a_forbidden_list && self.position.shape.takes("array"),
            Reading::Json => true,
            Reading::Name => cell.text().trim_start().starts_with('{'),
            _ => false,
        };
        if !cell.is_blank() && (placeholder.as_json || is_json) {
            cell = cell
                .parsed()
                .map_err(|cause| format!("`{column}` is not JSON: {cause}"))?;
        }
        let is_refused = if cell.value.is_null() {
            self.refuses_blanks || !self.takes_null
        } else {
            cell.is_blank() && (self.refuses_blanks || placeholder.as_json)
        };
        if is_refused {
            return Err(format!(
                "`{column}` is blank where a value is needed; \
                 fill it in, or move the row to a scenario that does not use it"
            ));
        }
        Ok(cell)
    }

    fn value_of(&self, cell: Cell<'_>, placeholder: &Placeholder) -> Result<Value, String> {
        let shape = &self.position.shape;
        if self.reading == Reading::AsItIs {
            return Ok(cell.value.into_owned());
        }
        let keeps_its_form = match &*cell.value {
            _ if self.reading == Reading::Json => true,
            Value::Array(_) => shape.takes("array"),
            Value::Object(_) => shape.takes("object") && !self.is_of_the_answer(placeholder),
            _ => false,
        };
        if !keeps_its_form {
            return Ok(cell.text().into());
        }
        if self.position.is_arguments() && !cell.value.is_object() {
            return Err(format!("`{}` is not a JSON object", placeholder.column));
        }
        Ok(cell.written_at(shape))
    }

    /// Whether an object in the cell is text to find in the answer, and not the check's own keys.
    fn is_of_the_answer(&self, placeholder: &Placeholder) -> bool {
        let keys = ["contains", "not_contains", "equals", "levenshtein"];
        !placeholder.as_json && keys.contains(&self.position.key())
    }

    fn joined(&self, row: Cells<'_>) -> Result<String, String> {
        let mut joined = String::new();
        let mut from = 0;
        for placeholder in &self.placeholders {
            let cell = self.cell(placeholder, row)?;
            let text = cell.text();
            joined += &self.text[from..placeholder.range.start];
            match self.reading {
                Reading::InSql => joined += &text.replace('\'', "''"),
                Reading::InRegex => joined += &regex::escape(&text),
                _ => joined += &text,
            }
            from = placeholder.range.end;
        }
        joined += &self.text[from..];
        Ok(joined)
    }
}

impl Reading {
    fn at(position: &Position, is_whole: bool) -> Self {
        if !is_whole {
            return if position.is_a_regex() {
                Self::InRegex
            } else if position.is_sql() {
                Self::InSql
            } else {
                Self::Text
            };
        }
        if position.is_a_regex() {
            return Self::Text;
        }
        if position.holds_json() {
            let operators = [
                "$gt",
                "$gte",
                "$lt",
                "$lte",
                "$approx",
                "$one_of",
                "$unordered",
            ];
            let takes_no_text = position.is_arguments() || operators.contains(&position.key());
            return if position.is_a_pattern() && takes_no_text {
                Self::Json
            } else {
                Self::AsItIs
            };
        }
        if position.shape.takes_any_text() {
            Self::Text
        } else if position.shape.shortest_name().is_some() {
            Self::Name
        } else {
            Self::Json
        }
    }
}

/// Whether a pattern could take `value` for an operator, where it must be compared as it is.
pub(super) fn may_be_an_operator(value: &Value) -> bool {
    match value {
        Value::String(text) => text == "$any" || text == "$absent",
        Value::Array(items) => items.iter().any(may_be_an_operator),
        Value::Object(fields) => fields
            .iter()
            .any(|(key, field)| key.starts_with('$') || may_be_an_operator(field)),
        _ => false,
    }
}
