//! The arguments of the checks on text, and of the judged ones.

use dryturn_judge::{Criterion, Polarity};
use serde::Deserialize;
use serde_json::Value;

use super::forms::{At, Form, NoKeys};
use super::schema::aliases;
use super::source::Source;
use crate::{Check, LoadError, checks};

pub(super) type Texts = Box<At<Form<TextsSpec>>>;
pub(super) type Limit = Box<At<Form<LimitSpec>>>;
pub(super) type Judged = Option<Box<At<Form<JudgedSpec>>>>;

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

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = aliases("actual", &["latency"]))]
pub(super) struct LimitSpec {
    /// The bound.
    value: Option<f64>,
    /// The least.
    min: Option<f64>,
    /// The most.
    max: Option<f64>,
    /// For `latency_ms`: a time that was recorded with the answer.
    #[serde(alias = "latency")]
    actual: Option<f64>,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = aliases("threshold", &["value"]))]
pub(super) struct JudgedSpec {
    /// For `rubric`: what the answer must meet.
    criteria: Option<String>,
    /// For `rubric`: a question about a fault, which passes on no.
    fault: Option<String>,
    /// The least merit that passes, from 0 to 1.
    #[serde(alias = "value")]
    threshold: Option<f64>,
}

fn texts_and_distance(form: At<Form<TextsSpec>>, source: &Source) -> (Vec<String>, Option<usize>) {
    source.texts(form).map_or_else(
        |texts| (texts, None),
        |spec| (source.list(spec.value), spec.max_distance),
    )
}

pub(super) fn many(
    form: At<Form<TextsSpec>>,
    source: &Source,
    check: fn(Vec<String>) -> Check,
) -> Check {
    match texts_and_distance(form, source) {
        (texts, None) => check(texts),
        _ => Check::faulty("only `levenshtein` has a `max_distance`"),
    }
}

pub(super) fn one(texts: Vec<String>, check: impl FnOnce(String) -> Check) -> Check {
    <[String; 1]>::try_from(texts)
        .map_or_else(|_| Check::faulty("expected one text"), |[text]| check(text))
}

pub(super) fn levenshtein(form: At<Form<TextsSpec>>, source: &Source) -> Check {
    let (texts, distance) = texts_and_distance(form, source);
    one(texts, |target| {
        checks::levenshtein(target, distance.unwrap_or(3))
    })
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

/// A check with bounds, given as a bare number or by key.
pub(super) fn bounded(name: &str, form: Option<Limit>, source: &Source) -> Check {
    let spec = match form.map(|form| source.texts(*form)) {
        None => LimitSpec::default(),
        Some(Ok(spec)) => spec,
        Some(Err(texts)) => LimitSpec {
            value: Some(texts.concat().parse().unwrap_or(f64::NAN)),
            ..LimitSpec::default()
        },
    };
    let is_time = name == "latency_ms";
    if ![spec.value, spec.min, spec.max, spec.actual]
        .iter()
        .flatten()
        .all(|bound| *bound >= 0.0 && (is_time || bound.fract() == 0.0))
    {
        return Check::faulty("expected a whole number, 0 or more");
    }
    let count = |bound: f64| bound as usize;
    match (name, spec.value, spec.min, spec.max, spec.actual) {
        ("latency_ms", value, None, max, None) => {
            checks::latency_ms(value.or(max).unwrap_or(5000.0))
        }
        ("latency_ms", value, None, max, Some(took)) => {
            checks::recorded_latency_ms(took, value.or(max).unwrap_or(5000.0))
        }
        ("max_tokens", value, None, max, None) => {
            checks::max_tokens(value.or(max).map_or(500, count))
        }
        ("min_length", Some(least), None, None, None)
        | ("min_length", None, Some(least), None, None) => checks::min_length(count(least)),
        ("max_length", Some(most), None, None, None)
        | ("max_length", None, None, Some(most), None) => checks::max_length(count(most)),
        ("word_count", Some(exactly), None, None, None) => {
            checks::word_count(count(exactly)..=count(exactly))
        }
        ("word_count", None, min, Some(most), None) => {
            checks::word_count(min.map_or(0, count)..=count(most))
        }
        ("word_count", None, min, None, None) => checks::word_count(min.map_or(0, count)..),
        _ => Check::faulty(format!("these are not bounds that `{name}` takes")),
    }
}

/// `rubric`, `similar` or a built-in criterion, given bare, with a threshold, or by key.
pub(super) fn judged(name: &str, form: Judged, source: &Source) -> Result<Check, LoadError> {
    let short = |text: Option<String>| match text {
        criteria if name == "rubric" => Some(JudgedSpec {
            criteria,
            ..JudgedSpec::default()
        }),
        Some(threshold) if threshold != "true" => Some(JudgedSpec {
            threshold: Some(threshold.parse().ok()?),
            ..JudgedSpec::default()
        }),
        _ => Some(JudgedSpec::default()),
    };
    let JudgedSpec {
        criteria,
        fault,
        threshold,
    } = form
        .map(|form| source.whole(*form, short))
        .transpose()?
        .unwrap_or_default();
    let criterion = match (name, criteria.filter(|text| !text.trim().is_empty()), fault) {
        ("similar", None, None) => {
            return Ok(checks::similar(
                threshold.unwrap_or(dryturn_judge::SIMILAR_ENOUGH),
            ));
        }
        ("rubric", Some(criteria), None) => Criterion::rubric(criteria),
        ("rubric", None, Some(fault)) => Criterion::new(
            "rubric",
            format!("Answer this about `output`, and score how serious it is.\n{fault}"),
            Polarity::NoPasses,
        ),
        (_, None, None) if let Some(built_in) = Criterion::named(name) => built_in,
        _ => {
            return Ok(Check::faulty(
                "`rubric` takes its criteria or a `fault`, and the other judges only a `threshold`",
            ));
        }
    };
    Ok(checks::judged(Criterion {
        threshold,
        ..criterion
    }))
}
