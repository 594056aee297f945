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

/// Whether a name outside the `found` placeholders has two braces on one side only, as `{{a}` has.
pub(super) fn has_a_broken_one(text: &str, found: &[Placeholder]) -> bool {
    let mut from = 0;
    for placeholder in found {
        if is_broken(&text[from..placeholder.range.start]) {
            return true;
        }
        from = placeholder.range.end;
    }
    is_broken(&text[from..])
}

fn is_broken(text: &str) -> bool {
    let is_in_a_name = |letter: char| letter.is_alphanumeric() || "_ |".contains(letter);
    text.match_indices('{').any(|(at, _)| {
        let name = text[at + 1..].trim_start();
        let is_closed = name.trim_start_matches(is_in_a_name).starts_with("}}");
        name.starts_with(char::is_alphabetic) && (text[..at].ends_with('{') || is_closed)
    })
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
