//! How well a judge agrees with labels.

use dryturn_runner::{Rate, Z_95};
use serde::Serialize;

/// Counts of a judge's verdicts against the labels.
///
/// ```
/// use dryturn_judge::Calibration;
///
/// let mut calibration = Calibration::default();
/// for (label, judged) in [(true, true), (true, true), (false, false), (false, true)] {
///     calibration.add(Some(label), Some(judged));
/// }
/// assert_eq!(calibration.false_pass_rate().map(|rate| rate.value), Some(0.5));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Calibration {
    /// Good answers that it passed.
    pub true_passes: u32,
    /// Bad answers that it passed.
    pub false_passes: u32,
    /// Good answers that it failed.
    pub false_fails: u32,
    /// Bad answers that it failed.
    pub true_fails: u32,
    /// Rows on which the label or the judge said neither, and which enter no figure.
    pub left_out: u32,
}

/// A figure with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "each is its name")]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

fn share(these: u32, others: u32) -> Option<Estimate> {
    let rate = Rate {
        passed: these,
        failed: others,
        errored: 0,
    };
    let value = rate.value()?;
    let (low, high) = rate.interval()?;
    Some(Estimate { value, low, high })
}

impl Calibration {
    /// Counts one row: whether its label says that it should pass, and whether the judge passed it.
    pub fn add(&mut self, label: Option<bool>, judged: Option<bool>) {
        match (label, judged) {
            (Some(true), Some(true)) => self.true_passes += 1,
            (Some(false), Some(true)) => self.false_passes += 1,
            (Some(true), Some(false)) => self.false_fails += 1,
            (Some(false), Some(false)) => self.true_fails += 1,
            (None, _) | (_, None) => self.left_out += 1,
        }
    }

    /// The rows on which both said pass or fail.
    pub fn compared(&self) -> u32 {
        self.true_passes + self.false_passes + self.false_fails + self.true_fails
    }

    /// The share of rows on which the two agree.
    pub fn agreement(&self) -> Option<Estimate> {
        share(
            self.true_passes + self.true_fails,
            self.false_passes + self.false_fails,
        )
    }

    /// The share of bad answers that the judge passed.
    pub fn false_pass_rate(&self) -> Option<Estimate> {
        share(self.false_passes, self.true_fails)
    }

    /// The share of good answers that the judge failed.
    pub fn false_fail_rate(&self) -> Option<Estimate> {
        share(self.false_fails, self.true_passes)
    }

    /// Cohen's kappa: agreement beyond chance. There is none if both always said the same one thing.
    ///
    /// Its interval is the wider of the usual normal one and that of the agreement, rescaled, so
    /// that a few rows of perfect agreement do not look like certainty.
    pub fn kappa(&self) -> Option<Estimate> {
        let agreement = self.agreement()?;
        let rows = f64::from(self.compared());
        let labelled_good = f64::from(self.true_passes + self.false_fails) / rows;
        let judged_good = f64::from(self.true_passes + self.false_passes) / rows;
        let chance = labelled_good * judged_good + (1.0 - labelled_good) * (1.0 - judged_good);
        if chance >= 1.0 {
            return None;
        }
        let beyond_chance = |share: f64| ((share - chance) / (1.0 - chance)).clamp(-1.0, 1.0);
        let observed = agreement.value;
        let margin = Z_95 * (observed * (1.0 - observed) / rows).sqrt();
        Some(Estimate {
            value: beyond_chance(observed),
            low: beyond_chance(agreement.low.min(observed - margin)),
            high: beyond_chance(agreement.high.max(observed + margin)),
        })
    }
}
