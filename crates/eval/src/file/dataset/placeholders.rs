//! Finding and filling `{{column}}` and `{{column|json}}`.
//!
//! Cells are filled in after the scenario has been parsed, and only once, so nothing in a cell can
//! change the scenario's structure or be filled in again.

use std::ops::Range;

use dryturn_messages::{json_text, parse_json};
use serde_json::{Value, json};

use super::cells::{Row, column_key};

/// The keys under which any JSON may stand, so that a cell keeps its type there.
const HOLDS_JSON: [&str; 10] = [
    "arguments",
    "with",
    "value",
    "equals",
    "returns",
    "returns_each",
    "data",
    "result",
    "metadata",
    "allowed",
];

struct Placeholder<'a> {
    range: Range<usize>,
    column: &'a str,
    /// Whether a cell of text is to be read as JSON.
    as_json: bool,
}

/// Where in a scenario a value stands.
#[derive(Clone, Copy, Default)]
struct Position<'a> {
    /// The scenario's nearest key above it.
    key: &'a str,
    holds_json: bool,
    is_pattern: bool,
}

impl Position<'_> {
    /// The position of the value under `key`.
    fn under(self, key: &str) -> Position<'_> {
        let starts_patterns = ["expect", "always", "human"].contains(&key);
        let is_literal = ["with", "result"].contains(&key);
        // Under a key that holds JSON the names are the user's, and mean nothing here.
        let is_the_users = self.holds_json && key != "$regex";
        Position {
            key: if is_the_users { "" } else { key },
            holds_json: self.holds_json || HOLDS_JSON.contains(&key),
            is_pattern: (self.is_pattern || starts_patterns) && !is_literal,
        }
    }
}

/// The columns that `scenario` names.
pub(super) fn columns(scenario: &Value) -> Vec<String> {
    placeholders(&scenario.to_string())
        .map(|placeholder| column_key(placeholder.column))
        .collect()
}

/// Puts the cells of `row` in place of the placeholders of `scenario`.
pub(super) fn fill(scenario: &mut Value, row: &Row) -> Result<(), String> {
    fill_value(scenario, row, Position::default())
}

fn placeholders(text: &str) -> impl Iterator<Item = Placeholder<'_>> {
    text.match_indices("}}")
        .filter_map(|(end, _)| placeholder_closed_at(text, end))
}

fn placeholder_closed_at(text: &str, end: usize) -> Option<Placeholder<'_>> {
    let last_brace = text[..end].rfind(['{', '}'])?;
    let start = text[..=last_brace].strip_suffix("{{")?.len();
    let inside = text[last_brace + 1..end].trim();
    let before_json = inside
        .strip_suffix("json")
        .and_then(|rest| rest.trim_end().strip_suffix('|'));
    let column = before_json.unwrap_or(inside).trim();
    if column.is_empty() || column.contains('"') {
        return None;
    }
    Some(Placeholder {
        range: start..end + 2,
        column,
        as_json: before_json.is_some(),
    })
}

fn fill_value(value: &mut Value, row: &Row, position: Position<'_>) -> Result<(), String> {
    match value {
        Value::Array(items) => {
            for item in items {
                fill_value(item, row, position)?;
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                fill_value(field, row, position.under(key))?;
            }
        }
        Value::String(text) if text.contains("{{") => *value = filled_text(text, row, position)?,
        _ => {}
    }
    Ok(())
}

fn filled_text(text: &str, row: &Row, position: Position<'_>) -> Result<Value, String> {
    let mut result = String::new();
    let mut from = 0;
    for Placeholder {
        range,
        column,
        as_json,
    } in placeholders(text)
    {
        let cell = row
            .get(&column_key(column))
            .filter(|cell| position.holds_json || !cell.is_null())
            .ok_or_else(|| format!("it has no `{column}`"))?;
        let cell = match cell {
            Value::String(json) if as_json => {
                &parse_json(json).map_err(|cause| format!("`{column}` is not JSON: {cause}"))?
            }
            cell => cell,
        };
        let is_whole = range.len() == text.len();
        if is_whole && (position.holds_json || cell.is_array()) {
            if position.is_pattern && position.holds_json && may_be_an_operator(cell) {
                return Ok(json!({"$literal": cell}));
            }
            return Ok(cell.clone());
        }
        result += &text[from..range.start];
        result += &match position.key {
            "query" | "sql" => json_text(cell).replace('\'', "''"),
            "regex" | "final_matches" | "$regex" if !is_whole => regex::escape(&json_text(cell)),
            _ => json_text(cell).into_owned(),
        };
        from = range.end;
    }
    result += &text[from..];
    Ok(result.into())
}

/// Whether a pattern could take `cell` for an operator, where it must be compared as it is.
fn may_be_an_operator(cell: &Value) -> bool {
    match cell {
        Value::String(text) => text == "$any" || text == "$absent",
        other => other.to_string().contains("\"$"),
    }
}
