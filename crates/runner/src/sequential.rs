//! A test that may be looked at after every run.

use crate::{MAX_RUNS, Rate, Verdict};

/// How often a test may fail to give the right verdict, for a good agent and for a bad one.
const RISK: f64 = 0.05;

/// Wald's sequential test of whether an agent passes at least `good` or at most `bad` of the time.
///
/// It stops when the runs are 20 times likelier under one rate than the other. By Ville's inequality
/// the wrong rate gets that far at most one time in 20, however often one looks. The cap is then the
/// fewest runs at which being wrong and being still undecided come to at most 5% together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sequential {
    good: f64,
    bad: f64,
    cap: u32,
}

impl Sequential {
    /// A test between two rates.
    pub fn new(good: f64, bad: f64) -> Result<Self, String> {
        if !(0.0 <= bad && bad < good && good <= 1.0) {
            return Err("`bad` must be below `good`, and both from 0 to 1".to_owned());
        }
        let test = Self {
            good,
            bad,
            cap: MAX_RUNS,
        };
        let cap = || {
            Some(
                test.runs_needed(good, Verdict::Pass)?
                    .max(test.runs_needed(bad, Verdict::Fail)?),
            )
        };
        cap().map(|cap| Self { cap, ..test }).ok_or_else(|| {
            format!("`good` and `bad` are too close to tell apart in {MAX_RUNS} runs")
        })
    }

    /// The most runs that it takes.
    pub fn cap(&self) -> u32 {
        self.cap
    }

    /// The rates that it tells apart, as (good, bad).
    pub fn rates(&self) -> (f64, f64) {
        (self.good, self.bad)
    }

    /// The verdict after these runs, given that there was none before the last of them.
    pub fn verdict(&self, rate: Rate) -> Verdict {
        let evidence = self.evidence(rate.passed.into(), (rate.runs() - rate.passed).into());
        match -RISK.ln() {
            enough if evidence >= enough => Verdict::Pass,
            enough if evidence <= -enough => Verdict::Fail,
            _ => Verdict::Undecided,
        }
    }

    /// The logarithm of how much likelier these counts are for a good agent than for a bad one.
    fn evidence(&self, passed: f64, failed: f64) -> f64 {
        // A count of 0 adds nothing, even where a rate of 0 or 1 makes the weight infinite.
        let weigh = |count: f64, ratio: f64| {
            if count == 0.0 {
                0.0
            } else {
                count * ratio.ln()
            }
        };
        weigh(passed, self.good / self.bad) + weigh(failed, (1.0 - self.good) / (1.0 - self.bad))
    }

    /// How many more runs are needed whatever they show. That many can run at once, and none is wasted.
    pub(crate) fn sure_to_need(&self, rate: Rate) -> u32 {
        let open = |more: &u32| {
            let extremes = [
                Rate {
                    passed: rate.passed + more,
                    ..rate
                },
                Rate {
                    failed: rate.failed + more,
                    ..rate
                },
            ];
            extremes
                .iter()
                .all(|&rate| self.verdict(rate) == Verdict::Undecided)
        };
        (0..self.cap.saturating_sub(rate.runs()))
            .take_while(open)
            .count() as u32
    }

    /// The fewest runs by which an agent of this rate has had the `right` verdict often enough.
    fn runs_needed(&self, truth: f64, right: Verdict) -> Option<u32> {
        // Where the most runs give too little evidence on average, the long sum below is in vain.
        let most = f64::from(MAX_RUNS);
        if self.evidence(truth * most, (1.0 - truth) * most).abs() < -RISK.ln() {
            return None;
        }
        // The chance of each count of passes, from `fewest` up, among tests that are still open.
        let (mut open, mut fewest, mut correct) = (vec![1.0], 0, 0.0);
        (1..=MAX_RUNS).find(|&runs| {
            let chance = |at: Option<usize>| at.and_then(|at| open.get(at)).copied().unwrap_or(0.0);
            let next = (0..=open.len()).map(|at| {
                (
                    fewest + at as u32,
                    chance(Some(at)) * (1.0 - truth) + chance(at.checked_sub(1)) * truth,
                )
            });
            let mut still_open = Vec::with_capacity(open.len() + 1);
            for (passed, chance) in next {
                match self.verdict(Rate {
                    passed,
                    failed: runs - passed,
                    errored: 0,
                }) {
                    Verdict::Undecided => still_open.push((passed, chance)),
                    verdict if verdict == right => correct += chance,
                    _ => {}
                }
            }
            fewest = still_open.first().map_or(0, |(passed, _)| *passed);
            open = still_open.into_iter().map(|(_, chance)| chance).collect();
            correct >= 1.0 - RISK - 1e-12
        })
    }
}
