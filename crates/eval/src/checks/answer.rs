//! Checks on the last turn's answer.

use std::borrow::Cow;

use dryturn_text::{brief, listed};
use dryturn_trajectory::{Answer, Args, IntoPattern, Pattern, compile_regex};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::check::{Check, Finding, field_matches};
use crate::FailureKind;

/// `text` with each accented letter in one spelling, since no reader can tell its two apart.
pub(super) fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        text.into()
    } else {
        text.nfc().collect()
    }
}

/// The answer's text has a match for this regular expression.
#[track_caller]
pub fn final_matches(regex: &str) -> Check {
    match compile_regex(&composed(regex)) {
        Ok(compiled) => answer_satisfies(format!("the answer to match /{regex}/"), move |answer| {
            compiled.is_match(&composed(&answer.text))
        }),
        Err(cause) => Check::faulty(cause),
    }
}

/// A check of your own on the answer. `expected` completes the sentence "expected …".
#[track_caller]
pub fn answer_satisfies(
    expected: impl Into<String>,
    test: impl Fn(&Answer) -> bool + Send + Sync + 'static,
) -> Check {
    Check::on_answer(expected, move |answer, _| {
        Finding::new(test(answer), || {
            format!("the answer is {:?}", brief(&answer.text))
        })
    })
}

/// One field of the structured answer matches `value`.
#[track_caller]
pub fn answer_data(key: impl Into<String>, value: impl IntoPattern) -> Check {
    let key = key.into();
    on_data(
        format!("`{key}` of the answer"),
        value,
        move |data, pattern| field_matches(data, &key, pattern),
    )
}

/// The whole structured answer matches `value`.
#[track_caller]
pub fn answer_data_equals(value: impl IntoPattern) -> Check {
    on_data("the answer".to_owned(), value, |data, pattern| {
        let differences = pattern.differences(data, Args::Exact);
        Finding::new(differences.is_empty(), move || {
            if differences.is_empty() {
                format!("it is {}", brief(data))
            } else {
                format!("it differs: {}", listed(differences))
            }
        })
    })
}

#[track_caller]
fn on_data(
    subject: String,
    value: impl IntoPattern,
    test: impl for<'r> Fn(&'r Value, &Pattern) -> Finding<'r> + Send + Sync + 'static,
) -> Check {
    match value.into_pattern() {
        Err(why) => Check::faulty(why),
        Ok(pattern) => Check::on_answer(
            format!("{subject} to be {}", brief(&pattern)),
            move |answer, _| match &answer.data {
                Some(data) => test(data, &pattern),
                None => Finding::Undecidable(
                    FailureKind::Miss,
                    format!("the answer is not structured: {:?}", brief(&answer.text)),
                ),
            },
        ),
    }
}
