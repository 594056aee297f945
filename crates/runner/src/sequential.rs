//! A test that may be looked at after every run.

use crate::{MAX_RUNS, Rate, Verdict};

/// How often a test may fail to give the right verdict, for a good agent and for a bad one.
const RISK: f64 = 0.05;
/// How far rounding may leave a sum of chances short.
const ROUNDING: f64 = 1e-12;

/// The evidence, either way, at which a test stops.
fn enough_evidence() -> f64 {
    -RISK.ln()
}

/// Wald's sequential test of whether an agent passes at least `good` or at most `bad` of the time.
///
/// It stops when the runs are 20 times likelier under one rate than the other. By Ville's inequality
/// the wrong rate gets that far at most one time in 20, however often one looks. The cap is then the
/// fewest runs at which being wrong and being still undecided come to at most 5% together.
///
/// ```
/// use dryturn_runner::{Rate, Sequential, Verdict};
///
/// let test = Sequential::new(0.95, 0.7)?;
/// let streak = |passed| Rate { passed, failed: 0, errored: 0 };
/// assert_eq!(test.verdict(streak(9)), Verdict::Undecided);
/// assert_eq!(test.verdict(streak(10)), Verdict::Pass);
/// # Ok::<(), String>(())
/// ```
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
        let too_close =
            || format!("`good` and `bad` are too close to tell apart in {MAX_RUNS} runs");
        let to_pass = test
            .runs_needed(good, Verdict::Pass)
            .ok_or_else(too_close)?;
        let to_fail = test.runs_needed(bad, Verdict::Fail).ok_or_else(too_close)?;
        Ok(Self {
            cap: to_pass.max(to_fail),
            ..test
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
        if evidence >= enough_evidence() {
            Verdict::Pass
        } else if evidence <= -enough_evidence() {
            Verdict::Fail
        } else {
            Verdict::Undecided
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
        let runs_left = self.cap.saturating_sub(rate.runs());
        for more in 0..runs_left {
            let all_pass = Rate {
                passed: rate.passed + more,
                ..rate
            };
            let all_fail = Rate {
                failed: rate.failed + more,
                ..rate
            };
            if self.verdict(all_pass) != Verdict::Undecided
                || self.verdict(all_fail) != Verdict::Undecided
            {
                return more;
            }
        }
        runs_left
    }

    /// The fewest runs by which an agent of this rate has had the `right` verdict often enough.
    fn runs_needed(&self, truth: f64, right: Verdict) -> Option<u32> {
        // Where the most runs give too little evidence on average, the long sum below is in vain.
        let most = f64::from(MAX_RUNS);
        if self.evidence(truth * most, (1.0 - truth) * most).abs() < enough_evidence() {
            return None;
        }
        // `undecided[n]` is the chance that the test is still going, with `fewest_passes + n` passes.
        let mut undecided = vec![1.0];
        let mut fewest_passes = 0;
        let mut chance_of_right = 0.0;
        for runs in 1..=MAX_RUNS {
            let chances = after_one_more_run(&undecided, truth);
            undecided.clear();
            for (passed, chance) in (fewest_passes..).zip(chances) {
                let verdict = self.verdict(Rate {
                    passed,
                    failed: runs - passed,
                    errored: 0,
                });
                if verdict == Verdict::Undecided {
                    if undecided.is_empty() {
                        fewest_passes = passed;
                    }
                    undecided.push(chance);
                } else if verdict == right {
                    chance_of_right += chance;
                }
            }
            if chance_of_right >= 1.0 - RISK - ROUNDING {
                return Some(runs);
            }
            if undecided.is_empty() {
                return None;
            }
        }
        None
    }
}

/// Given the chances of consecutive counts of passes, those after one more run.
fn after_one_more_run(chances: &[f64], pass_rate: f64) -> Vec<f64> {
    let mut next = vec![0.0; chances.len() + 1];
    for (passes, chance) in chances.iter().enumerate() {
        next[passes] += chance * (1.0 - pass_rate);
        next[passes + 1] += chance * pass_rate;
    }
    next
}
