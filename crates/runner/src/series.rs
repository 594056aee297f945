//! The runs of one case, counted in the order in which they began.

use crate::{Goal, Rate, Verdict};

/// Says which run of a case may begin next, and what the finished ones show.
///
/// A run is counted only once all that began before it have been. Otherwise the quick runs, which
/// are often the failures, would decide a sequential test.
#[derive(Debug)]
pub struct Series<T> {
    goal: Goal,
    /// The result of each run that has begun, and whether it passed.
    runs: Vec<Option<(T, bool)>>,
    /// Of the runs before the first that is unfinished.
    counted: Rate,
    /// How many runs are sure to be needed in all.
    needed: usize,
}

impl<T> Series<T> {
    /// A series with no runs yet.
    pub fn new(goal: Goal) -> Self {
        Self {
            goal,
            runs: Vec::new(),
            counted: Rate::default(),
            needed: goal.sure_to_need(Rate::default()) as usize,
        }
    }

    /// Begins a run, if one is sure to be needed, and gives its number, from 1.
    pub fn begin(&mut self) -> Option<u32> {
        (self.runs.len() < self.needed).then(|| {
            self.runs.push(None);
            self.runs.len() as u32
        })
    }

    /// Finishes the run of this number.
    pub fn finish(&mut self, number: u32, result: T, passed: bool) {
        self.runs[number as usize - 1] = Some((result, passed));
        while let Some(Some((_, passed))) = self.runs.get(self.counted.runs() as usize) {
            *(if *passed {
                &mut self.counted.passed
            } else {
                &mut self.counted.failed
            }) += 1;
        }
        self.needed = (self.counted.runs() + self.goal.sure_to_need(self.counted)) as usize;
    }

    /// Whether no run that is yet to begin can be needed.
    pub fn has_begun_all(&self) -> bool {
        self.is_complete() || self.runs.len() >= self.goal.most_runs() as usize
    }

    /// Whether every run that is needed has finished.
    pub fn is_complete(&self) -> bool {
        self.counted.runs() as usize >= self.needed
    }

    /// The verdict, and the results of the finished runs in starting order. A series that is not
    /// complete cannot pass.
    pub fn conclude(self) -> (Verdict, Vec<T>) {
        let rate_of = |(_, passed): &(T, bool)| Rate {
            passed: (*passed).into(),
            failed: (!passed).into(),
            errored: 0,
        };
        let verdict = if self.is_complete() {
            self.goal.verdict(self.counted)
        } else {
            self.goal
                .verdict_so_far(self.runs.iter().flatten().map(rate_of).sum())
        };
        (
            verdict,
            self.runs
                .into_iter()
                .flatten()
                .map(|(result, _)| result)
                .collect(),
        )
    }
}
