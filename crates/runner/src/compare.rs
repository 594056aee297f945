//! Whether a change made an agent better or worse.
//!
//! If nothing changed, then given how many runs of a case passed in all, which of them were the new
//! version's is pure chance: a hypergeometric draw. For one case that is Fisher's exact test, and the
//! sum over cases of one run each is McNemar's.

use serde::Serialize;
use statrs::function::erf::erfc;
use statrs::function::factorial::ln_binomial;

use crate::Rate;

/// "Worse" can come from the cases together or from one alone. Each way has half of the 5%.
const ONE_SIDED: f64 = 0.025;
/// Past this variance the normal curve is as good as the exact sum, and far cheaper.
const EXACT_VARIANCE: f64 = 1000.0;

/// Which way a rate moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trend {
    /// Up, by more than chance explains.
    Better,
    /// Down, by more than chance explains.
    Worse,
    /// Chance explains it.
    NotDistinguishable,
}

/// Two versions, compared case by case.
///
/// ```
/// use dryturn_runner::{Rate, Trend, compare};
///
/// let of_20 = |passed| Rate { passed, failed: 20 - passed, errored: 0 };
/// assert_eq!(compare(&[(of_20(19), of_20(17))]).change, Trend::NotDistinguishable);
/// assert_eq!(compare(&[(of_20(19), of_20(8))]).change, Trend::Worse);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// Worse if the cases together, or any one of them, are. An unchanged agent gets that at
    /// most 5% of the time.
    pub change: Trend,
    /// The two-sided p-value of the cases together.
    pub p: f64,
    /// Each case alone, with its two-sided p-value after Holm's correction for their number.
    pub cases: Vec<(Trend, f64)>,
}

/// Compares the (base, new) rates of each case.
pub fn compare(cases: &[(Rate, Rate)]) -> Comparison {
    let draws: Vec<Draw> = cases
        .iter()
        .map(|&(base, new)| Draw::of(base, new))
        .collect();
    let together = tails_together(&draws);
    let alone = tails_alone(&draws);
    let shows = |trend| together.trend() == trend || alone.iter().any(|case| case.trend() == trend);
    let change = if shows(Trend::Worse) {
        Trend::Worse
    } else if shows(Trend::Better) {
        Trend::Better
    } else {
        Trend::NotDistinguishable
    };
    Comparison {
        change,
        p: together.two_sided(),
        cases: alone
            .iter()
            .map(|case| (case.trend(), case.two_sided()))
            .collect(),
    }
}

/// The tails of the new version's passes, summed over all cases.
fn tails_together(draws: &[Draw]) -> Tails {
    let variance: f64 = draws.iter().map(Draw::variance).sum();
    if variance > EXACT_VARIANCE {
        let excess: f64 = draws
            .iter()
            .map(|draw| draw.seen as f64 - draw.mean())
            .sum();
        // The normal distribution, with a continuity correction.
        let at_most = |excess: f64| erfc(-(excess + 0.5) / (2.0 * variance).sqrt()) / 2.0;
        return Tails {
            low: at_most(excess),
            high: at_most(-excess),
        };
    }
    let mut sum = Draw {
        chances: vec![1.0],
        seen: 0,
    };
    for draw in draws {
        // A draw with one possible result moves nothing.
        if draw.chances.len() > 1 {
            sum = sum.plus(draw);
        }
    }
    sum.tails()
}

/// The tails of each case, corrected for the number of cases.
fn tails_alone(draws: &[Draw]) -> Vec<Tails> {
    let mut low_tests = Vec::with_capacity(draws.len());
    let mut high_tests = Vec::with_capacity(draws.len());
    for draw in draws {
        let tails = draw.tails();
        low_tests.push(Test {
            p: tails.low,
            least_possible_p: draw.chances[0],
        });
        high_tests.push(Test {
            p: tails.high,
            least_possible_p: draw.chances[draw.chances.len() - 1],
        });
    }
    let corrected = holm(&low_tests).into_iter().zip(holm(&high_tests));
    corrected.map(|(low, high)| Tails { low, high }).collect()
}

/// A one-sided test of one case.
struct Test {
    p: f64,
    least_possible_p: f64,
}

/// Each test's p-value, corrected for the number of tests. A case with too few runs ever to be
/// significant does not count as a test, so it does not weaken the others.
fn holm(tests: &[Test]) -> Vec<f64> {
    let mut counted: Vec<usize> = (0..tests.len())
        .filter(|&test| tests[test].least_possible_p <= ONE_SIDED)
        .collect();
    counted.sort_by(|&a, &b| tests[a].p.total_cmp(&tests[b].p));
    let mut corrected = vec![1.0; tests.len()];
    let mut highest = 0.0_f64;
    for (rank, &test) in counted.iter().enumerate() {
        let tests_left = counted.len() - rank;
        highest = highest.max(tests[test].p * tests_left as f64);
        corrected[test] = highest.min(1.0);
    }
    corrected
}

/// The chances, if nothing changed, of a result as low as the one seen, and of one as high.
struct Tails {
    low: f64,
    high: f64,
}

impl Tails {
    fn trend(&self) -> Trend {
        if self.low <= ONE_SIDED {
            Trend::Worse
        } else if self.high <= ONE_SIDED {
            Trend::Better
        } else {
            Trend::NotDistinguishable
        }
    }

    fn two_sided(&self) -> f64 {
        (2.0 * self.low.min(self.high)).min(1.0)
    }
}

/// How many of the passes would be the new version's, if nothing changed.
struct Draw {
    /// The chance of each number of them, from the fewest possible.
    chances: Vec<f64>,
    /// Which of `chances` came true.
    seen: usize,
}

impl Draw {
    fn of(base: Rate, new: Rate) -> Self {
        let base_runs = u64::from(base.runs());
        let new_runs = u64::from(new.runs());
        let all_passes = u64::from(base.passed) + u64::from(new.passed);
        let fewest = all_passes.saturating_sub(base_runs);
        let most = all_passes.min(new_runs);
        let ln_all_ways = ln_binomial(base_runs + new_runs, all_passes);
        let chance = |new_passes| {
            let ln_ways =
                ln_binomial(new_runs, new_passes) + ln_binomial(base_runs, all_passes - new_passes);
            (ln_ways - ln_all_ways).exp()
        };
        Self {
            chances: (fewest..=most).map(chance).collect(),
            seen: (u64::from(new.passed) - fewest) as usize,
        }
    }

    fn tails(&self) -> Tails {
        Tails {
            low: self.chances[..=self.seen].iter().sum(),
            high: self.chances[self.seen..].iter().sum(),
        }
    }

    /// Counted from the fewest possible, as `seen` is.
    fn mean(&self) -> f64 {
        let mut mean = 0.0;
        for (passes, chance) in self.chances.iter().enumerate() {
            mean += passes as f64 * chance;
        }
        mean
    }

    fn variance(&self) -> f64 {
        let mean = self.mean();
        let mut variance = 0.0;
        for (passes, chance) in self.chances.iter().enumerate() {
            variance += (passes as f64 - mean).powi(2) * chance;
        }
        variance
    }

    /// The sum of two independent draws.
    fn plus(&self, other: &Self) -> Self {
        let mut chances = vec![0.0; self.chances.len() + other.chances.len() - 1];
        for (other_passes, other_chance) in other.chances.iter().enumerate() {
            for (sum, chance) in chances[other_passes..].iter_mut().zip(&self.chances) {
                *sum += other_chance * chance;
            }
        }
        Self {
            chances,
            seen: self.seen + other.seen,
        }
    }
}
