//! Small pieces that every message is built from.

use std::any::Any;
use std::fmt::Display;

const BRIEF_CHARS: usize = 200;
const LISTED_ITEMS: usize = 12;
/// How alike two names must be, from 0 to 1, for one to be suggested for the other.
const MIN_SIMILARITY: f64 = 0.5;

/// How often, as in `once`, `twice` or `3 times`.
pub fn times(count: usize) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => counted(count, "time"),
    }
}

/// `"; did you mean …?"` naming the candidate nearest to `name`, or nothing if none is near.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let name = brief(name).to_lowercase();
    let nearest = candidates
        .into_iter()
        .map(|candidate| (similarity(&name, &candidate.to_lowercase()), candidate))
        .max_by(|(a, _), (b, _)| a.total_cmp(b));
    match nearest {
        Some((score, candidate)) if score >= MIN_SIMILARITY => {
            format!("; did you mean `{candidate}`?")
        }
        _ => String::new(),
    }
}

/// How alike two names are, from 0 to 1. One that contains the other is alike enough to suggest.
fn similarity(name: &str, candidate: &str) -> f64 {
    let by_spelling = strsim::normalized_damerau_levenshtein(name, candidate);
    let overlaps = name.len() > 3 && (candidate.contains(name) || name.contains(candidate));
    if overlaps {
        by_spelling.max(MIN_SIMILARITY)
    } else {
        by_spelling
    }
}

/// Whether `name` might be `other` mistyped: apart from letter case and separators, one letter is
/// added, dropped, changed or swapped with the next. So it might if `other` only has a namespace
/// before it, as `functions.refund` and `mcp__shop__refund` have.
pub fn may_be_typo_of(name: &str, other: &str) -> bool {
    let letters = |name: &str| name.to_lowercase().replace(['_', '-', '.', ' '], "");
    let namespace = other.strip_suffix(name).unwrap_or_default();
    if namespace.ends_with(['.', '/', ':']) || namespace.ends_with("__") {
        return true;
    }
    name != other && strsim::osa_distance(&letters(name), &letters(other)) <= 1
}

/// Says that no `kind` of thing has this name, and which names there are.
pub fn no_such<'a>(kind: &str, name: &str, names: impl Iterator<Item = &'a str> + Clone) -> String {
    format!(
        "there is no {kind} `{}` (known: {}){}",
        brief(name),
        listed(names.clone()),
        did_you_mean(name, names)
    )
}

/// A value cut to a length that fits a message.
pub fn brief(value: impl Display) -> String {
    let mut text = value.to_string();
    if let Some((end, _)) = text.char_indices().nth(BRIEF_CHARS) {
        text.truncate(end);
        text.push('…');
    }
    text
}

/// A [`brief`] text between quotes, with its line breaks and invisible characters escaped. Unlike
/// `{:?}`, it keeps combining marks, without which Thai or Hindi cannot be read.
pub fn quoted(text: impl Display) -> String {
    let text = brief(text);
    let between_apostrophes = text.split('\'').map(|part| part.escape_debug().to_string());
    format!("\"{}\"", between_apostrophes.collect::<Vec<_>>().join("'"))
}

/// What a caught panic said.
pub fn panic_message(payload: &(dyn Any + Send)) -> String {
    if let Some(message) = payload.downcast_ref::<String>() {
        return message.clone();
    }
    match payload.downcast_ref::<&str>() {
        Some(message) => (*message).to_owned(),
        None => "no message".to_owned(),
    }
}

/// A caught panic, as a sentence.
pub fn panicked(payload: &(dyn Any + Send)) -> String {
    format!("it panicked: {}", panic_message(payload))
}

/// `1 call`, `2 calls`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Up to twelve items between commas, then how many more there are; `none` for no items.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(LISTED_ITEMS)
        .map(|item| item.to_string())
        .collect();
    if shown.is_empty() {
        return "none".to_owned();
    }
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
