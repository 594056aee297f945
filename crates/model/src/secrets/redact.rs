//! Removing secrets from texts, values and files.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::finder::Finder;
use super::known::finder;
use super::placeholders::KEY_REMOVED;

/// `text` without any secret.
pub fn redact(mut text: String) -> String {
    redact_text(&finder(), &mut text);
    text
}

/// `value` without a secret in any of its strings. It is `None` only if it cannot be read back without one.
pub fn redact_within<T: Serialize + DeserializeOwned>(value: T) -> Option<T> {
    match json_if_changed(&value).ok()? {
        Some(json) => serde_json::from_value(json).ok(),
        None => Some(value),
    }
}

/// [`redact_within`] for a borrowed value, which is copied only if it holds a secret.
pub fn redacted<T: Clone + Serialize + DeserializeOwned>(value: &T) -> Option<Cow<'_, T>> {
    match json_if_changed(value).ok()? {
        Some(json) => serde_json::from_value(json).ok().map(Cow::Owned),
        None => Some(Cow::Borrowed(value)),
    }
}

/// The contents of a file or a cell without any secret. JSON stays JSON. Where the bytes are not
/// text, a secret is overwritten with `*`, since binary formats store lengths and offsets.
pub fn redact_bytes(bytes: &[u8]) -> Cow<'_, [u8]> {
    let finder = finder();
    let found = finder.find(bytes);
    if found.is_empty() {
        return Cow::Borrowed(bytes);
    }
    let text = match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => text,
        _ => {
            let mut overwritten = bytes.to_vec();
            for secret in found {
                overwritten[secret].fill(b'*');
            }
            return Cow::Owned(overwritten);
        }
    };
    let mut clean = replace(text, &found, KEY_REMOVED);
    if serde_json::from_str::<IgnoredAny>(&clean).is_err()
        && let Ok(mut json) = serde_json::from_str::<Value>(text)
    {
        redact_json(&finder, &mut json);
        clean = json.to_string();
        clean += &text[text.trim_end().len()..];
    }
    Cow::Owned(clean.into_bytes())
}

/// Whether `reader` gives the first or the last bytes of a secret. If not, it gives no secret.
pub fn may_hold_secret(reader: impl Read) -> io::Result<bool> {
    finder().may_find_in(reader)
}

/// The JSON of `value` without its secrets, if it has any.
fn json_if_changed(value: &impl Serialize) -> serde_json::Result<Option<Value>> {
    let finder = finder();
    if finder.is_empty() || !finder.may_find(&serde_json::to_vec(value)?) {
        return Ok(None);
    }
    let mut json = serde_json::to_value(value)?;
    let changed = redact_json(&finder, &mut json);
    Ok(changed.then_some(json))
}

/// Says whether there was anything to remove.
fn redact_json(finder: &Finder, json: &mut Value) -> bool {
    let mut changed = false;
    match json {
        Value::String(text) => changed = redact_text(finder, text),
        Value::Number(number) => {
            changed = redact_text(finder, &mut number.to_string());
            if changed {
                *json = KEY_REMOVED.into();
            }
        }
        Value::Array(items) => {
            for item in items {
                changed |= redact_json(finder, item);
            }
        }
        Value::Object(fields) => {
            for (mut key, mut field) in std::mem::take(fields) {
                changed |= redact_text(finder, &mut key);
                changed |= redact_json(finder, &mut field);
                fields.insert(key, field);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
    changed
}

/// Says whether there was anything to remove.
fn redact_text(finder: &Finder, text: &mut String) -> bool {
    let found = finder.find(text.as_bytes());
    if !found.is_empty() {
        *text = replace(text, &found, KEY_REMOVED);
    }
    !found.is_empty()
}

/// `text` with `mask` in place of each of `ranges`, which are in order and apart.
pub(super) fn replace(text: &str, ranges: &[Range<usize>], mask: &str) -> String {
    let mut replaced = String::with_capacity(text.len());
    let mut done = 0;
    for range in ranges {
        // A piece of a secret may begin or end inside a character that only begins or ends alike.
        replaced += &text[done..text.ceil_char_boundary(range.start).max(done)];
        replaced += mask;
        done = text.floor_char_boundary(range.end);
    }
    replaced + &text[done..]
}
