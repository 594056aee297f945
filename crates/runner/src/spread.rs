//! The mean and percentiles of a measurement.

use serde::{Deserialize, Serialize};

/// How a measurement varied over runs. Percentiles are by nearest rank.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The median.
    pub p50: f64,
    /// The 95th percentile.
    pub p95: f64,
}

impl Spread {
    /// The spread of the values that are known, if any is.
    pub fn of(values: impl IntoIterator<Item = Option<f64>>) -> Option<Self> {
        let mut values: Vec<f64> = values.into_iter().flatten().collect();
        if values.is_empty() {
            return None;
        }
        values.sort_by(f64::total_cmp);
        let percentile = |percent: usize| {
            let rank = (values.len() * percent).div_ceil(100);
            values[rank - 1]
        };
        Some(Self {
            mean: values.iter().sum::<f64>() / values.len() as f64,
            p50: percentile(50),
            p95: percentile(95),
        })
    }
}
