//! Showing where in a text something was found.

use std::ops::Range;

use dryturn_model::redact;
use dryturn_text::brief;

/// How many characters are quoted on each side of what was found.
const CONTEXT: usize = 30;

/// The part `found` of `text`, with the words around it. A text that holds a key is not cut
/// there, since a short piece of a key could not be found and removed later.
pub(super) fn quote(text: &str, found: Range<usize>) -> String {
    let without_keys = redact(text.to_owned());
    if without_keys != text {
        return brief(without_keys);
    }
    let before = text[..found.start].char_indices().nth_back(CONTEXT);
    let after = text[found.end..].char_indices().nth(CONTEXT);
    let mut quoted = match before {
        Some((start, _)) => format!("…{}", &text[start..found.start]),
        None => text[..found.start].to_owned(),
    };
    quoted += &brief(&text[found.clone()]);
    match after {
        Some((length, _)) => quoted + &text[found.end..found.end + length] + "…",
        None => quoted + &text[found.end..],
    }
}
