//! Counts of runs, and the estimates that follow from them.

use serde::ser::{Serialize, SerializeStruct, Serializer};

/// The standard normal quantile for a two-sided 95% interval.
const Z_95: f64 = 1.959_963_984_540_054;

/// How a number of runs ended. Errors are kept apart from failures, and count against the rate.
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
        self.passed + self.failed + self.errored
    }

    /// The share that passed, or `None` without runs.
    pub fn value(self) -> Option<f64> {
        self.pass_hat_k(1)
    }

    /// The 95% Wilson score interval, or `None` without runs.
    pub fn interval(self) -> Option<(f64, f64)> {
        let (share, n) = (self.value()?, f64::from(self.runs()));
        let prior = Z_95 * Z_95 / n;
        let centre = (share + prior / 2.0) / (1.0 + prior);
        let half = Z_95 * ((share * (1.0 - share) + prior / 4.0) / n).sqrt() / (1.0 + prior);
        // Rounding must not move a bound past the observed share.
        Some(((centre - half).clamp(0.0, share), (centre + half).clamp(share, 1.0)))
    }

    /// The unbiased estimate that `k` runs all pass, or `None` with fewer than `k` runs.
    pub fn pass_hat_k(self, k: u32) -> Option<f64> {
        let draw =
            |taken| f64::from(self.passed.saturating_sub(taken)) / f64::from(self.runs() - taken);
        (k <= self.runs()).then(|| (0..k).map(draw).product())
    }

    /// The mean of pass^1, pass^2 and so on over the rates that have runs, as far as all of them
    /// define it, and at most to pass^100.
    pub fn mean_pass_hat_k(rates: &[Self]) -> Vec<f64> {
        let measured = || rates.iter().filter(|rate| rate.runs() > 0);
        let fewest = measured().map(|rate| rate.runs()).min().unwrap_or(0);
        let mean = |k| {
            measured().filter_map(|rate| rate.pass_hat_k(k)).sum::<f64>()
                / measured().count() as f64
        };
        (1..=fewest.min(100)).map(mean).collect()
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
