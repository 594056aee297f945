//! Numbers and booleans as they were typed. As text, `42.50` is not `42.5`.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Number, Value};

/// Whether `text` may have a number or a boolean that JSON would write in another way.
pub(super) fn may_differ(text: &str) -> bool {
    text.split(|letter: char| letter.is_whitespace() || ",:[]{}".contains(letter))
        .any(is_unusual)
}

fn is_unusual(word: &str) -> bool {
    if word.eq_ignore_ascii_case("true") || word.eq_ignore_ascii_case("false") {
        return word.contains(char::is_uppercase);
    }
    let unsigned = word.trim_start_matches(['-', '+', '.']);
    if !unsigned.starts_with(|letter: char| letter.is_ascii_digit()) || word.ends_with('"') {
        return false;
    }
    if word.len() < 19 && word.bytes().all(|byte| byte.is_ascii_digit()) {
        return false;
    }
    match word.parse::<Number>() {
        Ok(number) => number.to_string() != word,
        Err(_) => {
            word.replace('_', "").parse::<f64>().is_ok()
                || ["0x", "0o", "0b"]
                    .iter()
                    .any(|base| unsigned.starts_with(base))
        }
    }
}

/// The shape of `json`, with the text of each number in its place and null for any other scalar.
pub(super) fn of_json(json: &str) -> Value {
    let json = json.trim();
    if json.starts_with('{') {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).unwrap_or_default();
        let typed = fields
            .into_iter()
            .map(|(key, raw)| (key, of_json(raw.get())));
        Value::Object(typed.collect())
    } else if json.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(json).unwrap_or_default();
        items.iter().map(|raw| of_json(raw.get())).collect()
    } else if json.starts_with(|letter: char| letter.is_ascii_digit() || letter == '-') {
        json.into()
    } else {
        Value::Null
    }
}

/// Whether a number or a boolean in `value` was typed in another way than JSON writes it.
pub(super) fn differs(value: &Value, typed: &Value) -> bool {
    match value {
        Value::Object(fields) => fields
            .iter()
            .any(|(key, field)| differs(field, &typed[key])),
        Value::Array(items) => (0..items.len()).any(|at| differs(&items[at], &typed[at])),
        scalar => typed
            .as_str()
            .is_some_and(|typed| typed != dryturn_messages::json_text(scalar)),
    }
}
