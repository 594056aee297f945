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
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// Worse if the cases together, or any one of them, are. An unchanged agent gets that at most 5% of the time.
    pub change: Trend,
    /// The two-sided p-value of the cases together.
    pub p: f64,
    /// Each case alone, with its two-sided p-value after Holm's correction for their number.
    pub cases: Vec<(Trend, f64)>,
}

/// The chance of each number of new passes, from the fewest possible, and which of them was seen.
struct Draw {
    chances: Vec<f64>,
    seen: usize,
}

impl Draw {
    fn of(base: Rate, new: Rate) -> Self {
        let [old_runs, new_runs, seen] = [base.runs(), new.runs(), new.passed].map(u64::from);
        let passes = u64::from(base.passed) + seen;
        let (fewest, ways) = (
            passes.saturating_sub(old_runs),
            ln_binomial(old_runs + new_runs, passes),
        );
        let chance = |new_passes| {
            (ln_binomial(new_runs, new_passes) + ln_binomial(old_runs, passes - new_passes) - ways)
                .exp()
        };
        Self {
            chances: (fewest..=passes.min(new_runs)).map(chance).collect(),
            seen: (seen - fewest) as usize,
        }
    }

    /// The chances of a result this low, and of one this high.
    fn tails(&self) -> (f64, f64) {
        (
            self.chances[..=self.seen].iter().sum(),
            self.chances[self.seen..].iter().sum(),
        )
    }

    /// How far what was seen lies above the mean, and the variance.
    fn moments(&self) -> (f64, f64) {
        let expect = |of: &dyn Fn(f64) -> f64| {
            (0..)
                .zip(&self.chances)
                .map(|(at, chance)| of(f64::from(at)) * chance)
                .sum::<f64>()
        };
        let mean = expect(&|at| at);
        (self.seen as f64 - mean, expect(&|at| (at - mean).powi(2)))
    }

    fn plus(self, other: &Self) -> Self {
        let mut chances = vec![0.0; self.chances.len() + other.chances.len() - 1];
        for (shift, weight) in other.chances.iter().enumerate() {
            chances[shift..]
                .iter_mut()
                .zip(&self.chances)
                .for_each(|(sum, chance)| *sum += weight * chance);
        }
        Self {
            chances,
            seen: self.seen + other.seen,
        }
    }
}

fn judged((low, high): (f64, f64)) -> (Trend, f64) {
    let change = match (low <= ONE_SIDED, high <= ONE_SIDED) {
        (true, _) => Trend::Worse,
        (_, true) => Trend::Better,
        _ => Trend::NotDistinguishable,
    };
    (change, (2.0 * low.min(high)).min(1.0))
}

/// Compares the (base, new) rates of each case.
pub fn compare(cases: &[(Rate, Rate)]) -> Comparison {
    let draws: Vec<_> = cases
        .iter()
        .map(|&(base, new)| Draw::of(base, new))
        .collect();
    let (excess, variance) = draws
        .iter()
        .map(Draw::moments)
        .fold((0.0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
    let (together, p) = judged(if variance > EXACT_VARIANCE {
        let below = |excess: f64| erfc(-(excess + 0.5) / (2.0 * variance).sqrt()) / 2.0;
        (below(excess), below(-excess))
    } else {
        draws
            .iter()
            .filter(|draw| draw.chances.len() > 1)
            .fold(
                Draw {
                    chances: vec![1.0],
                    seen: 0,
                },
                Draw::plus,
            )
            .tails()
    });
    let lows = holm(
        draws
            .iter()
            .map(|draw| (draw.tails().0, draw.chances[0]))
            .collect(),
    );
    let highs = holm(
        draws
            .iter()
            .map(|draw| (draw.tails().1, draw.chances[draw.chances.len() - 1]))
            .collect(),
    );
    let cases: Vec<_> = lows.into_iter().zip(highs).map(judged).collect();
    let any = |change| together == change || cases.iter().any(|case| case.0 == change);
    let change = [Trend::Worse, Trend::Better]
        .into_iter()
        .find(|&change| any(change))
        .unwrap_or(Trend::NotDistinguishable);
    Comparison { change, p, cases }
}

/// Corrects (p-value, least possible p-value) for the number of tests. A case with too few runs ever
/// to be significant is no test, and does not weaken the others.
fn holm(tests: Vec<(f64, f64)>) -> Vec<f64> {
    let mut real: Vec<usize> = (0..tests.len())
        .filter(|&at| tests[at].1 <= ONE_SIDED)
        .collect();
    real.sort_by(|&a, &b| tests[a].0.total_cmp(&tests[b].0));
    let (mut corrected, mut so_far) = (vec![1.0; tests.len()], 0.0_f64);
    for (rank, &at) in real.iter().enumerate() {
        so_far = so_far.max(tests[at].0 * (real.len() - rank) as f64);
        corrected[at] = so_far.min(1.0);
    }
    corrected
}
