//! What a rate is held against, and a rate in words.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Rate;

/// The confidence of an interval that names none.
const USUAL_CONFIDENCE: f64 = 0.95;
/// Enough to tell one run in [`MAX_RUNS`](crate::MAX_RUNS) from none, and the bounds of that.
const MOST_DECIMALS: usize = 6;

/// The success rate and the confidence that a [`Goal`](crate::Goal) names, if it does.
///
/// ```
/// use dryturn_runner::{Goal, Rate};
///
/// let target = Goal::runs(20).success_rate(0.8).confidence(0.99).target();
/// let rate = Rate { passed: 20, failed: 0, errored: 0 };
/// assert_eq!(target.describe(rate), "20/20 = 100% (75% to 100% at 99% confidence)");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Target {
    /// The share of runs that must pass.
    pub success_rate: Option<f64>,
    /// The confidence at which the interval must clear it.
    pub confidence: Option<f64>,
}

impl Target {
    /// Whether it names neither.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The Wilson interval of `rate` at its confidence, or else at 95%.
    pub fn interval(self, rate: Rate) -> Option<(f64, f64)> {
        match self.confidence {
            Some(confidence) => rate.interval_at(confidence),
            None => rate.interval(),
        }
    }

    /// As in `16/20 = 80% (58% to 92%), 1 errored`.
    pub fn describe(self, rate: Rate) -> String {
        let Some((value, (low, high))) = rate.value().zip(self.interval(rate)) else {
            return "no runs".to_owned();
        };
        let mut interval = format!("{} to {}", self.rounded(low), self.rounded(high));
        if let Some(confidence) = self.confidence
            && confidence != USUAL_CONFIDENCE
        {
            interval += &format!(" at {}% confidence", percent(confidence));
        }
        let value = self.rounded(value);
        let mut text = format!("{}/{} = {value} ({interval})", rate.passed, rate.runs());
        if rate.errored > 0 {
            text += &format!(", {} errored", rate.errored);
        }
        text
    }

    /// A whole percentage, unless rounding would carry it to or past 0%, 100% or the success rate.
    /// It then has the decimals that keep it on its own side.
    fn rounded(self, share: f64) -> String {
        let marks = [0.0, 1.0, self.success_rate.unwrap_or(1.0)];
        let keeps_its_side = |decimals: &usize| {
            let scale = 10_f64.powi(*decimals as i32 + 2);
            let rounded = (share * scale).round() / scale;
            let is_same_side = |mark| rounded.partial_cmp(mark) == share.partial_cmp(mark);
            marks.iter().all(is_same_side)
        };
        let decimals = (0..MOST_DECIMALS).find(keeps_its_side);
        let decimals = decimals.unwrap_or(MOST_DECIMALS);
        let scale = 10_f64.powi(decimals as i32);
        let percent = (share * (scale * 100.0)).round() / scale;
        format!("{percent:.decimals$}%")
    }
}

/// `16/20 = 80% (58% to 92%), 1 errored`.
impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Target::default().describe(*self))
    }
}

/// A share that a user wrote, as a percentage with at most four decimals.
pub(crate) fn percent(share: f64) -> f64 {
    (share * 1e6).round() / 1e4
}
