//! What repeated runs came to.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use crate::{Goal, Rate, Spread, Verdict};

const SHOWN_CAUSES: usize = 10;

/// How one run ended.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RunOutcome {
    /// It met the predicate.
    Passed,
    /// It did not, for this reason.
    Failed(String),
    /// Something broke, so it says nothing about the agent. It counts against the rate all the same.
    Errored(String),
}

impl RunOutcome {
    pub(crate) fn rate(&self) -> Rate {
        Rate {
            passed: (*self == Self::Passed).into(),
            failed: matches!(self, Self::Failed(_)).into(),
            errored: matches!(self, Self::Errored(_)).into(),
        }
    }
}

/// What a run spent, as far as that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spend {
    /// Tokens in and out.
    pub tokens: Option<u64>,
    /// US dollars.
    pub cost: Option<f64>,
}

/// One run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Iteration<T, E> {
    /// How it ended.
    pub outcome: RunOutcome,
    /// What the provider gave, unless it panicked or was dropped.
    pub output: Option<Result<T, E>>,
    /// What it spent.
    pub spend: Spend,
    /// How long it took.
    pub duration: Duration,
}

/// All the runs of one case.
#[derive(Debug)]
#[must_use]
#[non_exhaustive]
pub struct Runs<T, E> {
    /// What they say about the goal.
    pub verdict: Verdict,
    /// How they ended.
    pub rate: Rate,
    /// Each of them, in starting order.
    pub iterations: Vec<Iteration<T, E>>,
}

impl<T, E> Runs<T, E> {
    /// Tokens, over the runs for which they are known.
    pub fn tokens(&self) -> Option<Spread> {
        Spread::of(
            self.iterations
                .iter()
                .map(|run| run.spend.tokens.map(|tokens| tokens as f64)),
        )
    }

    /// US dollars, over the runs for which they are known.
    pub fn cost(&self) -> Option<Spread> {
        Spread::of(self.iterations.iter().map(|run| run.spend.cost))
    }

    /// Seconds.
    pub fn duration(&self) -> Option<Spread> {
        Spread::of(
            self.iterations
                .iter()
                .map(|run| Some(run.duration.as_secs_f64())),
        )
    }

    /// Each way in which runs did not pass, with how many, the commonest first.
    pub fn causes(&self) -> Vec<(usize, &RunOutcome)> {
        let mut counts = BTreeMap::new();
        for run in &self.iterations {
            if run.outcome != RunOutcome::Passed {
                *counts.entry(&run.outcome).or_insert(0) += 1;
            }
        }
        let mut causes: Vec<_> = counts
            .into_iter()
            .map(|(outcome, count)| (count, outcome))
            .collect();
        causes.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
        causes
    }

    /// Asserts that at least this share of the runs passed.
    #[track_caller]
    pub fn assert_success_rate(&self, share: f64) {
        let goal = Goal::runs(self.rate.runs()).success_rate(share);
        assert_eq!(goal.verify(), Ok(()));
        assert!(
            goal.verdict(self.rate) == Verdict::Pass,
            "expected a success rate of {goal}, but it is {self}"
        );
    }
}

impl<T, E> fmt::Display for Runs<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.rate)?;
        for (count, outcome) in self.causes().into_iter().take(SHOWN_CAUSES) {
            match outcome {
                RunOutcome::Failed(why) => write!(f, "\n  {count} failed: {why}")?,
                RunOutcome::Errored(why) => write!(f, "\n  {count} errored: {why}")?,
                RunOutcome::Passed => {}
            }
        }
        Ok(())
    }
}
