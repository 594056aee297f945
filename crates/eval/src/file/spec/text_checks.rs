//! The arguments of the checks on text.

use serde::Deserialize;
use serde_json::Value;

use crate::file::yaml::{At, Form, NoKeys, Source, Written, aliases};
use crate::{Check, checks};

pub(super) type Texts = Box<At<Form<TextsSpec>>>;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = aliases("value", &["values", "pattern"]))]
pub(super) struct TextsSpec {
    /// Text, or a list of texts.
    #[serde(alias = "values", alias = "pattern")]
    value: At<Form<NoKeys>>,
    /// For `levenshtein`. The default is 3.
    max_distance: Option<usize>,
}

fn texts_and_distance(form: At<Form<TextsSpec>>, source: &Source) -> (Vec<String>, Option<usize>) {
    match source.written(form) {
        Written::Short(texts) => (texts, None),
        Written::Whole(spec) => (source.list(spec.value), spec.max_distance),
    }
}

/// A check that takes any number of texts.
pub(super) fn many(
    form: At<Form<TextsSpec>>,
    source: &Source,
    check: impl FnOnce(Vec<String>) -> Check,
) -> Check {
    let (texts, distance) = texts_and_distance(form, source);
    if distance.is_some() {
        return Check::faulty("only `levenshtein` has a `max_distance`");
    }
    check(texts)
}

/// A check that takes one text.
pub(super) fn one(form: At<Form<TextsSpec>>, source: &Source, check: fn(String) -> Check) -> Check {
    many(form, source, |texts| of_only_text(texts, check))
}

pub(super) fn levenshtein(form: At<Form<TextsSpec>>, source: &Source) -> Check {
    let (texts, distance) = texts_and_distance(form, source);
    of_only_text(texts, |target| {
        checks::levenshtein(target, distance.unwrap_or(3))
    })
}

fn of_only_text(texts: Vec<String>, check: impl FnOnce(String) -> Check) -> Check {
    match <[String; 1]>::try_from(texts) {
        Ok([text]) => check(text),
        Err(_) => Check::faulty("expected one text"),
    }
}

/// `is_json`, `is_json: true` and `is_json: {}` are the check, and `is_json: false` its opposite.
pub(super) fn flag(wanted: Option<Value>, check: Check) -> Check {
    match wanted {
        None | Some(Value::Bool(true)) => check,
        Some(Value::Object(options)) if options.is_empty() => check,
        Some(Value::Bool(false)) => checks::not(check),
        _ => Check::faulty("expected `true` or `false`"),
    }
}
