//! The arguments of the checks that have bounds, given as a bare number or by key.

use serde::Deserialize;

use crate::file::yaml::{At, Form, Source, Written, aliases};
use crate::{Check, checks};

const DEFAULT_MAX_TOKENS: usize = 500;
const DEFAULT_LATENCY_MS: f64 = 5000.0;
const NOT_A_COUNT: &str = "expected a whole number, 0 or more";

pub(super) type Limit = Option<Box<At<Form<LimitSpec>>>>;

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

impl LimitSpec {
    fn read(form: Limit, source: &Source) -> Self {
        let Some(form) = form else {
            return Self::default();
        };
        match source.written(*form) {
            Written::Whole(spec) => spec,
            Written::Short(texts) => {
                let number = match texts.as_slice() {
                    [text] => text.parse().ok(),
                    _ => None,
                };
                // What is not one number is refused later, along with the other bad bounds.
                Self {
                    value: Some(number.unwrap_or(f64::NAN)),
                    ..Self::default()
                }
            }
        }
    }

    fn all_numbers(&self, test: fn(f64) -> bool) -> bool {
        let numbers = [self.value, self.min, self.max, self.actual];
        numbers.into_iter().flatten().all(test)
    }
}

/// The bounds on something that is counted.
struct Counts {
    value: Option<usize>,
    min: Option<usize>,
    max: Option<usize>,
}

/// The check that `build` makes of the bounds. `name` only words the error if it makes none.
fn counted(name: &str, spec: LimitSpec, build: fn(Counts) -> Option<Check>) -> Check {
    if !spec.all_numbers(|number| number >= 0.0 && number.fract() == 0.0) {
        return Check::faulty(NOT_A_COUNT);
    }
    if spec.actual.is_some() {
        return wrong_bounds(name);
    }
    let count = |bound: f64| bound as usize;
    let counts = Counts {
        value: spec.value.map(count),
        min: spec.min.map(count),
        max: spec.max.map(count),
    };
    build(counts).unwrap_or_else(|| wrong_bounds(name))
}

fn wrong_bounds(name: &str) -> Check {
    Check::faulty(format!("these are not bounds that `{name}` takes"))
}

pub(super) fn min_length(form: Limit, source: &Source) -> Check {
    counted("min_length", LimitSpec::read(form, source), |counts| {
        if counts.max.is_some() {
            return None;
        }
        counts.value.xor(counts.min).map(checks::min_length)
    })
}

pub(super) fn max_length(form: Limit, source: &Source) -> Check {
    counted("max_length", LimitSpec::read(form, source), |counts| {
        if counts.min.is_some() {
            return None;
        }
        counts.value.xor(counts.max).map(checks::max_length)
    })
}

pub(super) fn word_count(form: Limit, source: &Source) -> Check {
    counted("word_count", LimitSpec::read(form, source), |counts| {
        if let Some(exactly) = counts.value {
            if counts.min.is_some() || counts.max.is_some() {
                return None;
            }
            return Some(checks::word_count(exactly..=exactly));
        }
        let least = counts.min.unwrap_or(0);
        match counts.max {
            Some(most) => Some(checks::word_count(least..=most)),
            None => Some(checks::word_count(least..)),
        }
    })
}

pub(super) fn max_tokens(form: Limit, source: &Source) -> Check {
    counted("max_tokens", LimitSpec::read(form, source), |counts| {
        if counts.min.is_some() || (counts.value.is_some() && counts.max.is_some()) {
            return None;
        }
        let most = counts.value.or(counts.max).unwrap_or(DEFAULT_MAX_TOKENS);
        Some(checks::max_tokens(most))
    })
}

pub(super) fn latency_ms(form: Limit, source: &Source) -> Check {
    let spec = LimitSpec::read(form, source);
    if !spec.all_numbers(|number| number >= 0.0) {
        return Check::faulty(NOT_A_COUNT);
    }
    if spec.min.is_some() || (spec.value.is_some() && spec.max.is_some()) {
        return wrong_bounds("latency_ms");
    }
    let most = spec.value.or(spec.max).unwrap_or(DEFAULT_LATENCY_MS);
    match spec.actual {
        Some(took) => checks::recorded_latency_ms(took, most),
        None => checks::latency_ms(most),
    }
}
