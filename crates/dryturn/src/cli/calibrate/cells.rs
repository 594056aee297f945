//! Reading the cells of a table of labels.

use dryturn_eval::{Row, column_key};
use dryturn_messages::json_text;
use serde_json::Value;

/// A cell as text, unless it is missing or null.
pub(super) fn text(row: &Row, column: &str) -> Option<String> {
    match row.get(&column_key(column))? {
        Value::Null => None,
        cell => Some(json_text(cell).into_owned()),
    }
}

/// The items of a cell that holds a list, or else the cell's own text.
pub(super) fn texts(row: &Row, column: &str) -> Vec<String> {
    match row.get(&column_key(column)) {
        Some(Value::Array(items)) => items
            .iter()
            .map(|item| json_text(item).into_owned())
            .collect(),
        _ => text(row, column).into_iter().collect(),
    }
}

/// A label or a verdict, unless the cell says neither yes nor no.
pub(super) fn yes_or_no(row: &Row, column: &str) -> Option<bool> {
    let word = text(row, column)?
        .trim()
        .trim_end_matches('.')
        .to_lowercase();
    match word.as_str() {
        "yes" | "pass" | "passed" | "true" | "1" | "1.0" => Some(true),
        "no" | "fail" | "failed" | "false" | "0" | "0.0" => Some(false),
        _ => None,
    }
}
