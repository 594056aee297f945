//! Which scenarios there are, which of them to run, and running them.

mod inputs;
mod iteration;
mod job;
mod journal;
mod journal_files;
mod options;
mod overrides;
mod planned;
mod progress;
mod scheduler;
mod select;

use std::sync::Arc;

use dryturn_results::{Failure, ScenarioResult, Shard, Summary};
use dryturn_runner::pool::drive;
use tokio::sync::mpsc::unbounded_channel;
use uuid::Uuid;

pub use journal::Journal;
pub use options::Options;
pub use planned::Planned;
pub(crate) use planned::RowSource;
pub use select::Filter;

use crate::digest::digest;
use crate::run::conclude;
use crate::scenario::{Crash, Faults};
use job::Job;
use overrides::Overrides;
use scheduler::Scheduler;

/// A plan needs no more workers than it has runs, but a search finds its runs only as it goes. So a
/// small plan gets up to this many.
const SEARCH_WORKERS: usize = 256;

/// Scenarios that are ready to run, in a stable order.
///
/// ```
/// use dryturn_eval::checks::contains;
/// use dryturn_eval::{Options, Plan, Suite, scenario};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let says = |text| scenario(text).input("Hi.").text(text).expect(contains("Hello"));
/// let plan = Plan::of(&Suite::default(), [says("Hello."), says("Go away.")])?;
///
/// let no_interrupt = std::future::pending();
/// let summary = plan.run(Options::default(), no_interrupt, |result| println!("{}", result.name)).await;
/// assert_eq!((summary.passed, summary.failed), (1, 1));
/// # Ok(())
/// # }
/// ```
pub struct Plan {
    scenarios: Vec<Planned>,
    overrides: Overrides,
}

impl Plan {
    pub(crate) fn new(scenarios: Vec<Planned>) -> Self {
        Self {
            scenarios,
            overrides: Overrides::default(),
        }
    }

    /// The scenarios.
    pub fn scenarios(&self) -> &[Planned] {
        &self.scenarios
    }

    /// Keeps the scenarios that `filter` picks. A tag or a name that picks none is an error, since
    /// a gate that has lost scenarios to a typo would still be green.
    pub fn select(mut self, filter: &Filter) -> Result<Self, String> {
        filter.apply(&mut self.scenarios)?;
        Ok(self)
    }

    /// Gives every scenario this number of runs, except those that run until sure, grade transcripts
    /// or are explored.
    pub fn iterations(mut self, runs: u32) -> Self {
        self.overrides.iterations = Some(runs);
        self
    }

    /// Gives `crash` to every scripted scenario, except those that name a point of their own.
    pub fn crash(mut self, crash: Crash) -> Self {
        self.overrides.crash = Some(crash);
        self
    }

    /// Gives `faults` to every scripted or live scenario, except those that have a single crash.
    pub fn faults(mut self, faults: Faults) -> Self {
        self.overrides.faults = Some(faults);
        self
    }

    /// Narrows every injection sweep to its clean run and the run at `point`. That is an error if no
    /// scenario has a sweep, or if there is no such wording.
    pub fn inject_at(mut self, point: dryturn_results::InjectionPoint) -> Result<Self, String> {
        if !self.scenarios.iter().any(|planned| planned.injects) {
            return Err("no selected scenario has `inject`".to_owned());
        }
        crate::search::verify_wording(&point.wording)?;
        self.overrides.inject_at = Some(point);
        Ok(self)
    }

    /// Keeps one shard. Scenarios are dealt out in turn, so a shard may be empty.
    pub fn shard(self, shard: Shard) -> Self {
        let (index, of) = shard.numbers();
        let scenarios = self
            .scenarios
            .into_iter()
            .skip(index - 1)
            .step_by(of)
            .collect();
        Self { scenarios, ..self }
    }

    /// The most runs that it takes, with a scenario's transcripts as one, and without a sweep's
    /// crashed runs.
    pub fn most_runs(&self) -> usize {
        self.scenarios
            .iter()
            .map(|planned| planned.most_runs(&self.overrides))
            .sum()
    }

    /// Changes whenever a scenario, its file, its row or the project's settings do. It cannot see
    /// into closures, or into the programs that a scenario runs.
    pub fn fingerprint(&self) -> String {
        let mut fingerprint = digest(&format!("{:?}", self.overrides));
        for planned in &self.scenarios {
            fingerprint = Uuid::new_v5(&fingerprint, planned.digest.as_bytes());
        }
        fingerprint.simple().to_string()
    }

    /// A plan for each scenario.
    pub fn split(self) -> impl Iterator<Item = Self> {
        let alone = move |one| Self {
            scenarios: vec![one],
            overrides: self.overrides.clone(),
        };
        self.scenarios.into_iter().map(alone)
    }

    /// Runs every scenario, and gives each result to `sink` in the plan's order.
    ///
    /// If `interrupt` finishes first, all work stops and the unfinished scenarios are undecided.
    pub async fn run(
        self,
        options: Options,
        interrupt: impl Future<Output = ()>,
        mut sink: impl FnMut(ScenarioResult),
    ) -> Summary {
        let workers = options
            .concurrency
            .get()
            .min(self.most_runs().max(SEARCH_WORKERS));
        let strict = options.strict;
        let resources = Arc::new(options.resources());
        let (sender, mut finished) = unbounded_channel();
        let scheduler = Scheduler::new(
            self.scenarios,
            self.overrides,
            options,
            resources.clone(),
            sender,
        );
        let shared = resources.clone();
        let work = move |job: Job| job.perform(shared.clone());
        let running = async {
            let scheduler = drive(scheduler, workers, work, interrupt).await;
            scheduler.close().await;
        };

        let mut summary = Summary::default();
        let reporting = async {
            while let Some(scenario) = finished.recv().await {
                let mut result = scenario.conclude(strict);
                resources.goldens.write_or_discard(&mut result);
                if let Err(why) = resources.models.finish_recording(&result) {
                    let error = Failure::error(&result.place, why).always();
                    conclude::add_scenario_error(&mut result, error);
                }
                summary.add(result.status);
                sink(crate::run::clear_heading(result));
            }
        };
        tokio::join!(running, reporting);
        summary
    }
}
