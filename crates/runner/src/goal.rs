//! How many runs to make, and what they must show.

use std::fmt;

use crate::{Rate, Sequential};

/// The number of runs for a quick look.
pub const QUICK: u32 = 5;
/// The number of runs before a release.
pub const RELEASE: u32 = 20;
/// The most runs of one case.
pub const MAX_RUNS: u32 = 100_000;

/// Reads a number of runs: `quick`, `release` or a number.
pub fn parse_runs(text: &str) -> Result<u32, String> {
    let runs = [("quick", QUICK), ("release", RELEASE)]
        .iter()
        .find(|(name, _)| *name == text)
        .map(|(_, runs)| *runs);
    let runs = runs
        .or(text.parse().ok())
        .filter(|runs| (1..=MAX_RUNS).contains(runs));
    runs.ok_or_else(|| {
        format!("`iterations` is `quick`, `release` or a number from 1 to {MAX_RUNS}, not `{text}`")
    })
}

/// What runs say about a goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is met.
    Pass,
    /// It is not.
    Fail,
    /// There are too few runs to say.
    Undecided,
}

/// How many runs to make, and what they must show.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Goal {
    runs: u32,
    success_rate: Option<f64>,
    confidence: Option<f64>,
    sequential: Option<Sequential>,
}

impl Goal {
    /// This many runs, which must all pass.
    pub fn runs(runs: u32) -> Self {
        Self {
            runs,
            success_rate: None,
            confidence: None,
            sequential: None,
        }
    }

    /// As many runs as `test` needs.
    pub fn until_sure(test: Sequential) -> Self {
        Self {
            sequential: Some(test),
            ..Self::runs(test.cap())
        }
    }

    /// Sets the number of runs, unless they go on until sure.
    pub fn with_runs(self, runs: u32) -> Self {
        if self.sequential.is_some() {
            self
        } else {
            Self { runs, ..self }
        }
    }

    /// Sets the share of runs that must pass.
    pub fn success_rate(self, share: f64) -> Self {
        Self {
            success_rate: Some(share),
            ..self
        }
    }

    /// Requires the Wilson interval at this confidence to clear the success rate.
    pub fn confidence(self, confidence: f64) -> Self {
        Self {
            confidence: Some(confidence),
            ..self
        }
    }

    /// The most runs that it takes.
    pub fn most_runs(&self) -> u32 {
        self.runs
    }

    /// Checks that it can be met, and can be missed.
    pub fn verify(&self) -> Result<(), String> {
        Err(match *self {
            Self { runs, .. } if !(1..=MAX_RUNS).contains(&runs) => {
                format!("`iterations` is from 1 to {MAX_RUNS}")
            }
            Self {
                sequential: Some(_),
                success_rate,
                confidence,
                ..
            } if success_rate.or(confidence).is_some() => {
                "`until_sure` takes the place of `success_rate` and `confidence`".to_owned()
            }
            Self {
                success_rate: Some(share),
                ..
            } if !(share > 0.0 && share <= 1.0) => {
                "`success_rate` is above 0 and at most 1, such as 0.8".to_owned()
            }
            Self {
                confidence: Some(level),
                ..
            } if !(0.5..1.0).contains(&level) => {
                "`confidence` is from 0.5 to below 1, such as 0.95".to_owned()
            }
            Self {
                confidence: Some(_),
                success_rate: None | Some(1.0),
                ..
            } => "`confidence` needs a `success_rate` below 1, which no number of runs could prove"
                .to_owned(),
            _ => return Ok(()),
        })
    }

    /// What `rate` says, taken as all the runs that there will be.
    pub fn verdict(&self, rate: Rate) -> Verdict {
        if let Some(test) = self.sequential {
            return test.verdict(rate);
        }
        let target = self.success_rate.unwrap_or(1.0);
        match self
            .confidence
            .map_or(rate.value().zip(rate.value()), |confidence| {
                rate.interval_at(confidence)
            }) {
            Some((low, _)) if low >= target => Verdict::Pass,
            Some((_, high)) if high < target => Verdict::Fail,
            _ => Verdict::Undecided,
        }
    }

    /// How many more runs are sure to be needed after these.
    pub(crate) fn sure_to_need(&self, rate: Rate) -> u32 {
        self.sequential
            .map_or(self.runs.saturating_sub(rate.runs()), |test| {
                test.sure_to_need(rate)
            })
    }

    /// What `rate` says although the runs were cut short: a failure, if no further runs could mend it.
    pub(crate) fn verdict_so_far(&self, rate: Rate) -> Verdict {
        let at_best = Rate {
            passed: rate.passed + self.runs.saturating_sub(rate.runs()),
            ..rate
        };
        if self.sequential.is_none() && self.verdict(at_best) == Verdict::Fail {
            Verdict::Fail
        } else {
            Verdict::Undecided
        }
    }
}

/// Completes the sentence "the goal is …".
impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = |share: f64| (share * 1e6).round() / 1e4;
        match (
            self.sequential.map(|test| test.rates()),
            self.success_rate,
            self.confidence,
        ) {
            (Some((good, bad)), ..) => write!(
                f,
                "to tell {}% from {}% within {} runs",
                percent(good),
                percent(bad),
                self.runs
            ),
            (_, Some(share), Some(level)) => {
                write!(f, "{}% with {}% confidence", percent(share), percent(level))
            }
            (_, Some(share), None) => write!(f, "{}%", percent(share)),
            _ => f.write_str("every run"),
        }
    }
}
