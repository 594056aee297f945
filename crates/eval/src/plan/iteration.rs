//! The runs of one iteration, which a search may spread over many jobs.

use dryturn_results::RunResult;

/// An iteration whose jobs are not all done.
pub(super) struct Iteration {
    /// How many of its jobs are waiting or under way.
    open_jobs: usize,
    /// The runs of each finished job, with the job's path.
    finished: Vec<(Vec<usize>, Vec<RunResult>)>,
}

impl Iteration {
    /// An iteration whose first job has begun.
    pub(super) fn begun() -> Self {
        Self {
            open_jobs: 1,
            finished: Vec::new(),
        }
    }

    /// Takes the runs of a job, which has called for `followers` further jobs.
    pub(super) fn add(&mut self, path: Vec<usize>, runs: Vec<RunResult>, followers: usize) {
        self.open_jobs = self.open_jobs + followers - 1;
        if !runs.is_empty() {
            self.finished.push((path, runs));
        }
    }

    pub(super) fn is_done(&self) -> bool {
        self.open_jobs == 0
    }

    /// Its runs so far, in an order that does not depend on which worker was quickest.
    pub(super) fn into_runs(mut self) -> Vec<RunResult> {
        self.finished
            .sort_by(|(path, _), (other, _)| path.cmp(other));
        join(self.finished.into_iter().map(|(_, runs)| runs).collect())
    }
}

/// The lists end to end, with no room to spare: a plan may hold a hundred thousand of these.
pub(super) fn join(lists: Vec<Vec<RunResult>>) -> Vec<RunResult> {
    let mut all = Vec::with_capacity(lists.iter().map(Vec::len).sum());
    all.extend(lists.into_iter().flatten());
    all
}
