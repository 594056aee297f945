//! How many runs to make, and what they must show.

use std::fmt;

use crate::target::percent;
use crate::{MAX_RUNS, Rate, Sequential, Target, Verdict};

/// How many runs to make, and what they must show.
///
/// ```
/// use dryturn_runner::{Goal, Rate, Verdict};
///
/// let goal = Goal::runs(20).success_rate(0.9);
/// assert_eq!(goal.verdict(Rate { passed: 18, failed: 2, errored: 0 }), Verdict::Pass);
/// assert_eq!(goal.verdict(Rate { passed: 17, failed: 3, errored: 0 }), Verdict::Fail);
/// ```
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
        if !(1..=MAX_RUNS).contains(&self.runs) {
            return Err(format!("`iterations` is from 1 to {MAX_RUNS}"));
        }
        if self.sequential.is_some() && (self.success_rate.is_some() || self.confidence.is_some()) {
            return Err(
                "`until_sure` takes the place of `success_rate` and `confidence`".to_owned(),
            );
        }
        let target = self.required_share();
        let is_a_share = target > 0.0 && target <= 1.0;
        if !is_a_share {
            return Err("`success_rate` is above 0 and at most 1, such as 0.8".to_owned());
        }
        let Some(confidence) = self.confidence else {
            return Ok(());
        };
        if !(0.5..1.0).contains(&confidence) {
            return Err("`confidence` is from 0.5 to below 1, such as 0.95".to_owned());
        }
        if target == 1.0 {
            return Err(
                "`confidence` needs a `success_rate` below 1, which no number of runs could prove"
                    .to_owned(),
            );
        }
        Ok(())
    }

    /// Its success rate and its confidence.
    pub fn target(&self) -> Target {
        Target {
            success_rate: self.success_rate,
            confidence: self.confidence,
        }
    }

    /// The share of runs that must pass.
    fn required_share(&self) -> f64 {
        self.success_rate.unwrap_or(1.0)
    }

    /// What `rate` says, taken as all the runs that there will be.
    pub fn verdict(&self, rate: Rate) -> Verdict {
        if let Some(test) = self.sequential {
            return test.verdict(rate);
        }
        let target = self.required_share();
        let bounds = match self.confidence {
            Some(confidence) => rate.interval_at(confidence),
            None => rate.value().map(|share| (share, share)),
        };
        match bounds {
            Some((low, _)) if low >= target => Verdict::Pass,
            Some((_, high)) if high < target => Verdict::Fail,
            _ => Verdict::Undecided,
        }
    }

    /// How many more runs are sure to be needed after these.
    pub(crate) fn sure_to_need(&self, rate: Rate) -> u32 {
        match self.sequential {
            Some(test) => test.sure_to_need(rate),
            None => self.runs.saturating_sub(rate.runs()),
        }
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
        if let Some(test) = self.sequential {
            let (good, bad) = test.rates();
            return write!(
                f,
                "to tell {}% from {}% within {} runs",
                percent(good),
                percent(bad),
                self.runs
            );
        }
        let Some(share) = self.success_rate else {
            return f.write_str("every run");
        };
        write!(f, "{}%", percent(share))?;
        if let Some(confidence) = self.confidence {
            write!(f, " with {}% confidence", percent(confidence))?;
        }
        Ok(())
    }
}
