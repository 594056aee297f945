//! Counts of runs, and the estimates that follow from them.

use serde::ser::{Serialize, SerializeStruct, Serializer};
use statrs::function::erf::erf_inv;

/// The standard normal quantile for a two-sided 95% interval.
pub const Z_95: f64 = 1.959_963_984_540_054;

/// How a number of runs ended. Errors are kept apart from failures, and count against the rate.
///
/// ```
/// use dryturn_runner::Rate;
///
/// let rate = Rate { passed: 16, failed: 3, errored: 1 };
/// assert_eq!(rate.value(), Some(0.8));
/// assert!(rate.interval().is_some_and(|(low, high)| low < 0.6 && high > 0.9));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
pub struct Rate {
    /// Runs that met every check.
    pub passed: u32,
    /// Runs that missed a check.
    pub failed: u32,
    /// Runs that broke or timed out.
    pub errored: u32,
}

impl Rate {
    /// All runs.
    pub fn runs(self) -> u32 {
        self.passed
            .saturating_add(self.failed)
            .saturating_add(self.errored)
    }

    /// The share that passed, or `None` without runs.
    pub fn value(self) -> Option<f64> {
        self.pass_hat_k(1)
    }

    /// The 95% Wilson score interval, or `None` without runs.
    pub fn interval(self) -> Option<(f64, f64)> {
        self.wilson(Z_95)
    }

    /// The Wilson score interval at this confidence, such as 0.99.
    pub fn interval_at(self, confidence: f64) -> Option<(f64, f64)> {
        self.wilson(std::f64::consts::SQRT_2 * erf_inv(confidence))
    }

    fn wilson(self, z: f64) -> Option<(f64, f64)> {
        let share = self.value()?;
        let n = f64::from(self.runs());
        let prior = z * z / n;
        let centre = (share + prior / 2.0) / (1.0 + prior);
        let half = z * ((share * (1.0 - share) + prior / 4.0) / n).sqrt() / (1.0 + prior);
        // Rounding must not move a bound past the observed share.
        Some((
            (centre - half).max(0.0).min(share),
            (centre + half).min(1.0).max(share),
        ))
    }

    /// The unbiased estimate that `k` runs all pass, or `None` with fewer than `k` runs.
    pub fn pass_hat_k(self, k: u32) -> Option<f64> {
        self.all_among(self.passed, k)
    }

    /// The unbiased estimate that one of `k` runs passes, or `None` with fewer than `k` runs.
    pub fn pass_at_k(self, k: u32) -> Option<f64> {
        self.all_among(self.runs() - self.passed, k)
            .map(|none| 1.0 - none)
    }

    /// The chance that `k` runs, drawn without replacement, are all among `these`.
    fn all_among(self, these: u32, k: u32) -> Option<f64> {
        if k > self.runs() {
            return None;
        }
        let mut chance = 1.0;
        for drawn in 0..k {
            chance *= f64::from(these.saturating_sub(drawn)) / f64::from(self.runs() - drawn);
        }
        Some(chance)
    }

    /// The mean of `estimate` for k = 1, 2 and so on over the rates that have runs, as far as all of
    /// them define it, and at most to 100.
    pub fn mean_by_k(rates: &[Self], estimate: fn(Self, u32) -> Option<f64>) -> Vec<f64> {
        let measured = || rates.iter().filter(|rate| rate.runs() > 0);
        let fewest = measured().map(|rate| rate.runs()).min().unwrap_or(0);
        let mean = |k| {
            measured()
                .filter_map(|&rate| estimate(rate, k))
                .sum::<f64>()
                / measured().count() as f64
        };
        (1..=fewest.min(100)).map(mean).collect()
    }
}

impl std::iter::Sum for Rate {
    fn sum<I: Iterator<Item = Self>>(rates: I) -> Self {
        rates.fold(Self::default(), |sum, rate| Self {
            passed: sum.passed.saturating_add(rate.passed),
            failed: sum.failed.saturating_add(rate.failed),
            errored: sum.errored.saturating_add(rate.errored),
        })
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (low, high) = self.interval().unzip();
        let mut rate = serializer.serialize_struct("Rate", 6)?;
        rate.serialize_field("passed", &self.passed)?;
        rate.serialize_field("failed", &self.failed)?;
        rate.serialize_field("errored", &self.errored)?;
        rate.serialize_field("value", &self.value())?;
        rate.serialize_field("low", &low)?;
        rate.serialize_field("high", &high)?;
        rate.end()
    }
}
