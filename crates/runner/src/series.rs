//! The runs of one case, counted in the order in which they began.

use crate::{Goal, Rate, Verdict};

/// Says which run of a case may begin next, and what the finished ones show.
///
/// A run is counted only once all that began before it have been. Otherwise the quick runs, which
/// are often the failures, would decide a sequential test.
#[derive(Debug)]
pub struct Series<T> {
    goal: Goal,
    /// Each run that has begun. It is `None` until it has finished.
    runs: Vec<Option<Finished<T>>>,
    /// Of the runs before the first that is unfinished.
    counted: Rate,
    /// How many runs are sure to be needed in all.
    needed: usize,
}

#[derive(Debug)]
struct Finished<T> {
    result: T,
    passed: bool,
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
        if self.runs.len() >= self.needed {
            return None;
        }
        self.runs.push(None);
        Some(self.runs.len() as u32)
    }

    /// Finishes the run of this number.
    pub fn finish(&mut self, number: u32, result: T, passed: bool) {
        self.runs[number as usize - 1] = Some(Finished { result, passed });
        while let Some(Some(next)) = self.runs.get(self.counted.runs() as usize) {
            next.count_in(&mut self.counted);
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
        let verdict = if self.is_complete() {
            self.goal.verdict(self.counted)
        } else {
            let mut so_far = Rate::default();
            for run in self.runs.iter().flatten() {
                run.count_in(&mut so_far);
            }
            self.goal.verdict_so_far(so_far)
        };
        let results = self.runs.into_iter().flatten().map(|run| run.result);
        (verdict, results.collect())
    }
}

impl<T> Finished<T> {
    fn count_in(&self, rate: &mut Rate) {
        if self.passed {
            rate.passed += 1;
        } else {
            rate.failed += 1;
        }
    }
}
