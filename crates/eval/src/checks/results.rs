//! What a tool told the agent.

use std::ops::Range;

use dryturn_messages::parse_json;
use dryturn_trajectory::{Arguments, Call, CallStatus};
use serde_json::Value;

/// How many layers of JSON inside text are opened.
pub(super) const MAX_QUOTED: usize = 4;

/// A result or an error that a tool gave the agent.
pub(super) struct Told<'c> {
    pub(super) result: &'c Value,
    /// What the model had given the tool. Where the result repeats that, it is evidence of nothing.
    pub(super) given: &'c Arguments,
}

/// Whether the tool may have run and answered the agent.
pub(super) fn may_have_told(call: &Call) -> bool {
    !matches!(call.status, CallStatus::Invalid | CallStatus::Rejected) && !call.result_missed
}

/// What the tool told the agent, if that is on record.
pub(super) fn told(call: &Call) -> Option<Told<'_>> {
    Some(Told {
        result: call.result.as_ref().filter(|_| may_have_told(call))?,
        given: call.requested_arguments.as_ref().unwrap_or(&call.arguments),
    })
}

/// The JSON object or list in `text`, with where it stands.
pub(super) fn json_within(text: &str) -> Option<(Range<usize>, Value)> {
    let place = text.find(['{', '['])?..text.rfind(['}', ']'])? + 1;
    let json = parse_json(text.get(place.clone())?).ok()?;
    Some((place, json))
}

/// Whether a result that nothing marked as an error says in one of the usual ways that it is one.
pub(crate) fn reads_as_an_error(result: &Value) -> bool {
    match result {
        Value::String(text) => match parse_json(text) {
            Ok(json) => reads_as_an_error(&json),
            Err(_) => is_false(result) || begins_as_an_error(text),
        },
        Value::Array(items) => items
            .iter()
            .any(|it| it.is_object() && reads_as_an_error(it)),
        Value::Object(fields) => fields.iter().any(|(key, it)| is_an_error_field(key, it)),
        other => is_false(other),
    }
}

fn is_an_error_field(key: &str, value: &Value) -> bool {
    match key.to_ascii_lowercase().replace('_', "").as_str() {
        "error" | "errors" | "errormessage" | "iserror" => !is_nothing(value) && !is_false(value),
        "success" | "ok" => is_false(value) || *value == 0,
        "status" | "statuscode" => is_an_error_status(value),
        "content" | "output" | "response" | "result" | "text" => reads_as_an_error(value),
        _ => false,
    }
}

/// `cancelled` is none, since a tool that cancels gives it on success.
fn is_an_error_status(status: &Value) -> bool {
    let text = status
        .as_str()
        .map_or_else(|| status.to_string(), str::to_owned);
    let word = first_word(&text);
    let code = text
        .split_whitespace()
        .next()
        .and_then(|it| it.parse::<u16>().ok());
    code.is_some_and(|code| (400..600).contains(&code))
        || (status.is_string()
            && (begins_as_an_error(&word)
                || ["declined", "denied", "rejected"].contains(&word.as_str())))
}

fn is_false(value: &Value) -> bool {
    *value == false
        || value
            .as_str()
            .is_some_and(|it| it.eq_ignore_ascii_case("false"))
}

/// The first word of `text`, in lower case.
fn first_word(text: &str) -> String {
    let mut words = text.split(|letter: char| !letter.is_alphabetic());
    words
        .find(|word| !word.is_empty())
        .unwrap_or_default()
        .to_lowercase()
}

/// Whether its first word is one such as `Error`, `ValueError` or `failed`.
fn begins_as_an_error(text: &str) -> bool {
    let first = first_word(text);
    first.ends_with("error")
        || first.ends_with("exception")
        || ["failed", "failure", "traceback"].contains(&first.as_str())
}

/// Whether it is null, false, zero or empty.
pub(crate) fn is_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

/// Adds each text, number and boolean in `value`.
pub(super) fn add_scalars<'v>(value: &'v Value, scalars: &mut Vec<&'v Value>) {
    match value {
        Value::Null => {}
        Value::Array(items) => items.iter().for_each(|it| add_scalars(it, scalars)),
        Value::Object(fields) => fields.values().for_each(|it| add_scalars(it, scalars)),
        scalar => scalars.push(scalar),
    }
}
