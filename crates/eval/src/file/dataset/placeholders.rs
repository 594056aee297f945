//! Finding `{{column}}` and `{{column|json}}` in a text.

use std::ops::Range;

use super::cells::column_key;

pub(super) struct Placeholder {
    pub(super) range: Range<usize>,
    /// As a [`column_key`].
    pub(super) column: String,
    /// Whether a cell of text is to be read as JSON.
    pub(super) as_json: bool,
}

pub(super) fn placeholders(text: &str) -> Vec<Placeholder> {
    text.match_indices("}}")
        .filter_map(|(end, _)| placeholder_closed_at(text, end))
        .collect()
}

fn placeholder_closed_at(text: &str, end: usize) -> Option<Placeholder> {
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
        column: column_key(column),
        as_json: before_json.is_some(),
    })
}
