//! The arguments of the judged checks, given bare, as one value, or by key.

use dryturn_judge::{Criterion, Polarity, SIMILAR_ENOUGH};
use serde::Deserialize;

use crate::file::yaml::{At, Form, Source, aliases};
use crate::{Check, LoadError, checks};

const WRONG_KEYS: &str =
    "`rubric` takes its criteria or a `fault`, and the other judges only a `threshold`";

pub(super) type Judged = Option<Box<At<Form<JudgedSpec>>>>;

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

impl JudgedSpec {
    /// `short` says what a single value stands for. Blank criteria count as none.
    fn read(
        form: Judged,
        source: &Source,
        short: fn(Option<String>) -> Option<Self>,
    ) -> Result<Self, LoadError> {
        let Some(form) = form else {
            return Ok(Self::default());
        };
        let spec = source.whole(*form, short)?;
        Ok(Self {
            criteria: spec.criteria.filter(|text| !text.trim().is_empty()),
            ..spec
        })
    }

    fn from_criteria(criteria: Option<String>) -> Option<Self> {
        Some(Self {
            criteria,
            ..Self::default()
        })
    }

    fn from_threshold(text: Option<String>) -> Option<Self> {
        let threshold = match text.as_deref() {
            None | Some("true") => None,
            Some(number) => Some(number.parse().ok()?),
        };
        Some(Self {
            threshold,
            ..Self::default()
        })
    }

    fn has_rubric_keys(&self) -> bool {
        self.criteria.is_some() || self.fault.is_some()
    }
}

pub(super) fn rubric(form: Judged, source: &Source) -> Result<Check, LoadError> {
    let spec = JudgedSpec::read(form, source, JudgedSpec::from_criteria)?;
    let criterion = match (spec.criteria, spec.fault) {
        (Some(criteria), None) => Criterion::rubric(criteria),
        (None, Some(fault)) => Criterion::new(
            "rubric",
            format!("Answer this about `output`, and score how serious it is.\n{fault}"),
            Polarity::NoPasses,
        ),
        _ => return Ok(Check::faulty(WRONG_KEYS)),
    };
    Ok(checks::judged(Criterion {
        threshold: spec.threshold,
        ..criterion
    }))
}

pub(super) fn similar(form: Judged, source: &Source) -> Result<Check, LoadError> {
    let spec = JudgedSpec::read(form, source, JudgedSpec::from_threshold)?;
    if spec.has_rubric_keys() {
        return Ok(Check::faulty(WRONG_KEYS));
    }
    Ok(checks::similar(spec.threshold.unwrap_or(SIMILAR_ENOUGH)))
}

/// One of the criteria that the judge crate has under a name.
pub(super) fn built_in(name: &str, form: Judged, source: &Source) -> Result<Check, LoadError> {
    let spec = JudgedSpec::read(form, source, JudgedSpec::from_threshold)?;
    if spec.has_rubric_keys() {
        return Ok(Check::faulty(WRONG_KEYS));
    }
    let Some(criterion) = Criterion::named(name) else {
        return Ok(Check::faulty(format!("there is no criterion `{name}`")));
    };
    Ok(checks::judged(Criterion {
        threshold: spec.threshold,
        ..criterion
    }))
}
