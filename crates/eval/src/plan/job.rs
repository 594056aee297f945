//! The piece of work that the scheduler gives a worker.

use std::sync::Arc;
use std::time::Duration;

use dryturn_hitl::PARTIAL_RECORD_TIMEOUT;
use dryturn_results::{RunResult, Status};
use dryturn_runner::pool::Lost;

use crate::run::{self, Resources, Trial};
use crate::scenario::{Case, Crash, Faults, Scenario};

/// One run or, for a scenario that grades logs, all of them.
#[derive(Clone)]
pub(super) struct Job {
    /// The scenario's position in the plan.
    pub(super) scenario: usize,
    /// From 1.
    pub(super) iteration: u32,
    /// Its place in the iteration's tree of runs: which of the first run's followers it comes from,
    /// which of that one's, and so on. Sorting by it gives the order in which runs are reported.
    pub(super) path: Vec<usize>,
    pub(super) case: Arc<Case>,
    trial: Arc<dyn Trial>,
}

/// What came of a job.
pub(super) struct Done {
    pub(super) runs: Vec<RunResult>,
    /// The jobs that its result calls for.
    pub(super) next: Vec<Job>,
}

impl Done {
    /// The journal is the next to see these runs, so their secrets are removed.
    fn new(mut runs: Vec<RunResult>, next: Vec<Job>) -> Self {
        for run in &mut runs {
            run::clear_failures(run);
        }
        Self { runs, next }
    }
}

impl Job {
    /// The job with which an iteration begins.
    pub(super) fn first(
        scenario: usize,
        iteration: u32,
        case: Arc<Case>,
        trial: Arc<dyn Trial>,
    ) -> Self {
        Self {
            scenario,
            iteration,
            path: Vec::new(),
            case,
            trial,
        }
    }

    /// When it is given up on. A run keeps its own timeout, so this is for one that blocks its thread.
    pub(super) fn time_limit(&self) -> Duration {
        if self.case.scenario.grades_logs() {
            return Duration::MAX;
        }
        let timeout = self.case.setup.timeout();
        timeout.saturating_add(timeout.max(2 * PARTIAL_RECORD_TIMEOUT))
    }

    pub(super) async fn perform(self, resources: Arc<Resources>) -> Done {
        let case = &*self.case;
        if case.scenario.grades_logs() {
            return Done::new(run::grade_logs(case, &resources).await, Vec::new());
        }
        if case.scenario.explores() {
            return self.explore(&resources).await;
        }
        let subject = case.setup.subject();
        let mut run = run::perform(case, subject, &*self.trial, self.iteration, &resources).await;
        let next = self.followers(&run);
        let is_one_of_many = self.trial.clean_run().is_some() && !names_one_point(&case.scenario);
        if run.status == Status::Passed && is_one_of_many {
            drop_details(&mut run);
        }
        Done::new(vec![run], next)
    }

    /// Makes a run of an exploration, which itself keeps whatever is to be reported.
    async fn explore(&self, resources: &Resources) -> Done {
        // A run in memory never waits, so the workers that were just woken would have no turn.
        tokio::task::yield_now().await;
        if !self.trial.is_needed() {
            return Done::new(Vec::new(), Vec::new());
        }
        let case = &*self.case;
        let subject = case.setup.subject();
        let run = run::perform(case, subject, &*self.trial, self.iteration, resources).await;
        let next = self.trial.next(&run).into_iter().map(|trial| Self {
            trial,
            ..self.clone()
        });
        Done::new(Vec::new(), next.collect())
    }

    /// What comes of it when the scheduler gives up on it.
    pub(super) fn lost(&self, why: &Lost) -> Done {
        Done::new(vec![run::lost(&self.case, &*self.trial, why)], Vec::new())
    }

    /// The jobs that `run`, which is its result, calls for.
    pub(super) fn followers(&self, run: &RunResult) -> Vec<Self> {
        let trials = self.trial.next(run).into_iter().enumerate();
        trials
            .map(|(position, trial)| self.follower(position, trial))
            .collect()
    }

    /// Its name within its iteration, if the journal saves it alone.
    pub(super) fn saved_alone_as(&self) -> Option<String> {
        let name = || self.trial.live_variation().unwrap_or_default();
        self.trial.is_saved_alone().then(name)
    }

    fn follower(&self, position: usize, trial: Arc<dyn Trial>) -> Self {
        let mut follower = self.clone();
        follower.path.push(position);
        follower.trial = trial;
        follower
    }
}

/// Whether a sweep is narrowed to one run, which somebody then wants to read.
fn names_one_point(scenario: &Scenario) -> bool {
    matches!(scenario.crash, Some(Crash::Points(_)))
        || matches!(scenario.faults, Some(Faults::Point(_)))
        || scenario.inject.as_ref().is_some_and(|it| it.only.is_some())
}

/// The clean run has all of this already, and a long sweep would have it thousands of times.
fn drop_details(run: &mut RunResult) {
    run.record.turns = Vec::new();
    run.kills = Vec::new();
    for call in &mut run.record.trajectory.calls {
        call.result = None;
    }
}
