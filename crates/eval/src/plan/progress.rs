//! How far one scenario has got.

use std::collections::BTreeMap;
use std::sync::Arc;

use dryturn_results::{Failure, RunResult, ScenarioResult, Status};
use dryturn_runner::{Goal, Series};

use super::iteration::{Iteration, join};
use super::options::Options;
use super::planned::Unrunnable;
use crate::run::conclude::{self, Finished};
use crate::run::{Trial, coverage, has_goldens};
use crate::scenario::Case;
use crate::search::{self, Exploring};

/// A scenario that has begun, and whose result has not been handed over.
pub(super) enum Slot {
    Begun(Progress),
    Unrunnable(Unrunnable),
}

impl Slot {
    /// Whether it will get no further run.
    pub(super) fn is_over(&self) -> bool {
        match self {
            Self::Begun(progress) => progress.is_over(),
            Self::Unrunnable(_) => true,
        }
    }

    pub(super) fn conclude(self, strict: bool) -> ScenarioResult {
        match self {
            Self::Begun(progress) => {
                let case = progress.case.clone();
                let mut result = progress.conclude(strict);
                result.coverage = coverage::of_scenario(&case, &result);
                result
            }
            Self::Unrunnable(Unrunnable { name, place, why }) => {
                conclude::unrunnable(name, Failure::error(&place, why))
            }
        }
    }
}

/// The iterations of one scenario.
pub(super) struct Progress {
    pub(super) case: Arc<Case>,
    series: Series<Vec<RunResult>>,
    under_way: BTreeMap<u32, Iteration>,
    /// Whether the other iterations wait for the first, whose goldens they are held to.
    waits_for_the_first: bool,
    /// Why it gets no further iterations, though it needs them.
    stopped: Option<String>,
    /// The runs of iterations that were cut short. They count towards no goal.
    cut_short: Vec<RunResult>,
    /// The search that is its one iteration, if it is explored.
    exploring: Option<Arc<Exploring>>,
}

impl Progress {
    pub(super) fn new(case: Case, options: &Options) -> Self {
        // All its logs are one iteration, since their runs cannot be counted beforehand.
        let goal = if case.scenario.grades_logs() {
            Goal::runs(1)
        } else {
            case.scenario.goal
        };
        Self {
            exploring: Exploring::of(&case.scenario, options.seed),
            waits_for_the_first: options.update_goldens && has_goldens(&case.scenario),
            case: Arc::new(case),
            series: Series::new(goal),
            under_way: BTreeMap::new(),
            stopped: None,
            cut_short: Vec::new(),
        }
    }

    /// Begins an iteration, if one is sure to be needed, and gives its number.
    pub(super) fn begin(&mut self) -> Option<u32> {
        let is_waiting = self.waits_for_the_first && self.under_way.contains_key(&1);
        if self.stopped.is_some() || is_waiting {
            return None;
        }
        let number = self.series.begin()?;
        self.under_way.insert(number, Iteration::begun());
        Some(number)
    }

    /// The run with which this iteration begins.
    pub(super) fn first_trial(&self, iteration: u32) -> Arc<dyn Trial> {
        match &self.exploring {
            Some(exploring) => exploring.first_trial(),
            None => search::first_trial(&self.case.scenario, iteration),
        }
    }

    /// Whether it may yet begin an iteration.
    pub(super) fn may_begin_more(&self) -> bool {
        self.stopped.is_none() && !self.series.has_begun_all()
    }

    fn is_over(&self) -> bool {
        self.under_way.is_empty() && (self.series.is_complete() || self.stopped.is_some())
    }

    /// Takes the runs of one job. If it was its iteration's last, gives all that iteration's runs.
    pub(super) fn add(
        &mut self,
        number: u32,
        path: Vec<usize>,
        runs: Vec<RunResult>,
        followers: usize,
    ) -> Option<Vec<RunResult>> {
        let iteration = self.under_way.get_mut(&number)?;
        iteration.add(path, runs, followers);
        if !iteration.is_done() {
            return None;
        }
        self.under_way.remove(&number).map(Iteration::into_runs)
    }

    /// Counts an iteration towards the goal, unless the cost cap cut it short.
    pub(super) fn finish(&mut self, number: u32, runs: Vec<RunResult>) {
        self.under_way.remove(&number);
        if let Some(undecided) = runs.iter().find(|run| run.status == Status::Undecided) {
            self.stopped = undecided.failures.first().map(|why| why.happened.clone());
            self.cut_short.extend(runs);
            return;
        }
        let failed = runs
            .iter()
            .any(|run| run.enters_the_rate() && run.status.blocks());
        self.series.finish(number, runs, !failed);
    }

    /// Takes runs that are reported, and count towards no goal.
    pub(super) fn add_uncounted(&mut self, runs: Vec<RunResult>) {
        self.cut_short.extend(runs);
    }

    /// Lets it begin no further iteration.
    pub(super) fn stop(&mut self, why: String) {
        self.stopped.get_or_insert(why);
    }

    /// Gives up on the iterations that are under way. The failures that they have found are
    /// reported. Their passed runs are not, since part of a sweep would read as the whole.
    pub(super) fn interrupt(&mut self) {
        self.stop("it was interrupted".to_owned());
        while let Some((_, iteration)) = self.under_way.pop_first() {
            let runs = iteration.into_runs().into_iter();
            self.cut_short
                .extend(runs.filter(|run| run.status.blocks()));
        }
    }

    fn conclude(self, strict: bool) -> ScenarioResult {
        let stopped = self.stopped.filter(|_| !self.series.is_complete());
        let (verdict, mut iterations) = self.series.conclude();
        iterations.push(self.cut_short);
        let mut finished = Finished {
            runs: join(iterations),
            verdict,
            stopped,
            exploration: None,
        };
        if let Some(exploring) = &self.exploring {
            exploring.report(&mut finished);
        }
        conclude::scenario(&self.case.scenario, finished, strict)
    }
}
