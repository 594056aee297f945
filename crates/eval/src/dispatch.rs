//! Running a plan's scenarios in parallel, and handing over their results in order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use dryturn_runner::pool::{Lost, Queue, drive};
use dryturn_runner::{Series, Verdict};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::case::Case;
use crate::checks::judge_broken;
use crate::planned::Overrides;
use crate::services::Services;
use crate::{Options, Plan, Planned, RunResult, ScenarioResult, Status, Summary, run};

/// A scenario's position in the plan, and the number of one of its runs.
pub(crate) type RunId = (usize, u32);

/// A scenario that has begun, and whose result has not been handed over.
struct Open {
    case: Arc<Case>,
    series: Series<Vec<RunResult>>,
    running: usize,
    /// Why it gets no further runs, though it needs them.
    stopped: Option<String>,
    /// The runs that were stopped halfway, and enter no rate.
    halted: Vec<RunResult>,
}

struct Schedule {
    services: Arc<Services>,
    unopened: std::vec::IntoIter<Planned>,
    overrides: Overrides,
    /// The position of the first of `open`.
    first: usize,
    open: VecDeque<Open>,
    /// The open scenarios that may yet begin a run.
    wanting: Vec<usize>,
    results: UnboundedSender<Open>,
}

impl Plan {
    /// Runs every scenario, and gives each result to `sink` in the plan's order.
    ///
    /// If `interrupt` finishes first, all work stops and the unfinished scenarios are undecided.
    pub async fn run(
        self,
        options: Options,
        interrupt: impl Future<Output = ()>,
        mut sink: impl FnMut(ScenarioResult),
    ) -> Summary {
        let workers = options.concurrency.get().min(self.most_runs());
        let (strict, services) = (options.strict, Arc::new(Services::new(options)));
        let (results, mut finished) = unbounded_channel();
        let schedule = Schedule {
            services: services.clone(),
            unopened: self.scenarios.into_iter(),
            overrides: self.overrides,
            first: 0,
            open: VecDeque::new(),
            wanting: Vec::new(),
            results,
        };
        let work = move |(id, case)| perform(id, case, services.clone());
        let running = async {
            drive(schedule, workers, work, interrupt)
                .await
                .close()
                .await
        };

        let mut summary = Summary::default();
        let reporting = async {
            while let Some(open) = finished.recv().await {
                let result = Open::conclude(open, strict);
                summary.add(result.status);
                sink(result);
            }
        };
        tokio::join!(running, reporting);
        summary
    }
}

async fn perform(id: RunId, case: Arc<Case>, services: Arc<Services>) -> Vec<RunResult> {
    let journal = services.options.journal.as_ref();
    if let Some(paid_for) = journal.and_then(|journal| journal.recall(id)) {
        return paid_for;
    }
    let mut runs = run::all(&case, id.1, &services).await;
    if let Some(Err(cause)) = journal
        .filter(|_| case.is_worth_journaling(&runs))
        .map(|journal| journal.note(id, &runs))
    {
        runs.push(crate::conclude::broken(
            &case.scenario.place,
            format!("the run could not be saved for `--resume`: {cause}"),
        ));
    }
    runs
}

impl Schedule {
    fn open_next(&mut self) -> Option<()> {
        let position = self.first + self.open.len();
        let case = Arc::new(self.unopened.next()?.into_case(&self.overrides));
        let series = Series::new(case.jobs());
        self.open.push_back(Open {
            case,
            series,
            running: 0,
            stopped: None,
            halted: Vec::new(),
        });
        self.wanting.push(position);
        Some(())
    }

    fn hand_over(&mut self) {
        while let Some(open) = self.open.pop_front_if(|open| {
            open.running == 0 && (open.series.is_complete() || open.stopped.is_some())
        }) {
            self.wanting.retain(|&position| position != self.first);
            // The receiver lasts as long as the schedule does.
            let _ = self.results.send(open);
            self.first += 1;
        }
    }

    /// Hands over whatever an interrupt left unfinished.
    async fn close(mut self) {
        while !self.open.is_empty() || self.open_next().is_some() {
            self.wanting.clear();
            for open in &mut self.open {
                open.running = 0;
                open.stopped
                    .get_or_insert_with(|| "it was interrupted".to_owned());
            }
            self.hand_over();
            // Lets each be reported before the next is opened.
            tokio::task::yield_now().await;
        }
    }
}

impl Queue for Schedule {
    type Job = (RunId, Arc<Case>);
    type Done = Vec<RunResult>;

    fn take(&mut self) -> Option<(Self::Job, Duration)> {
        let mut tried = 0;
        loop {
            if tried == self.wanting.len() && self.open_next().is_none() {
                self.hand_over();
                return None;
            }
            let position = self.wanting[tried];
            let open = &mut self.open[position - self.first];
            let budget = self
                .services
                .budget
                .as_ref()
                .filter(|_| open.case.asks_a_model());
            open.stopped = open
                .stopped
                .take()
                .or_else(|| Some(budget?.allows_more().err()?.0));
            let begun = open
                .stopped
                .is_none()
                .then(|| open.series.begin())
                .flatten();
            if open.stopped.is_some() || open.series.has_begun_all() {
                self.wanting.remove(tried);
            } else {
                tried += 1;
            }
            if let Some(number) = begun {
                open.running += 1;
                return Some((
                    ((position, number), open.case.clone()),
                    open.case.time_for_a_job(),
                ));
            }
        }
    }

    fn settle(
        &mut self,
        ((position, number), case): Self::Job,
        done: Result<Vec<RunResult>, Lost>,
        _: Duration,
    ) {
        let open = &mut self.open[position - self.first];
        let runs = done.unwrap_or_else(|lost| {
            let mut run = crate::conclude::broken(&case.scenario.place, lost);
            run.failures
                .extend(judge_broken(&case.scenario, &run.record));
            vec![run]
        });
        open.running -= 1;
        self.services
            .options
            .on_run
            .iter()
            .for_each(|tell| runs.iter().for_each(|run| tell(run.status)));
        match runs.iter().find(|run| run.status == Status::Undecided) {
            Some(halted) => {
                open.stopped = halted.failures.first().map(|why| why.happened.clone());
                open.halted.extend(runs);
            }
            None => {
                let passed = !runs
                    .iter()
                    .any(|run| run.sweep.is_none() && run.status.blocks());
                open.series.finish(number, runs, passed);
            }
        }
        self.hand_over();
    }
}

impl Open {
    fn conclude(self, strict: bool) -> ScenarioResult {
        let stopped = self.stopped.filter(|_| !self.series.is_complete());
        let (verdict, jobs): (Verdict, _) = self.series.conclude();
        let mut runs =
            Vec::with_capacity(jobs.iter().map(Vec::len).sum::<usize>() + self.halted.len());
        runs.extend(jobs.into_iter().flatten().chain(self.halted));
        self.case.result(runs, verdict, stopped, strict)
    }
}
