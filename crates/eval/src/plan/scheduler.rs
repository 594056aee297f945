//! Handing out a plan's jobs, and handing over its scenarios in order as they finish.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use dryturn_results::RunResult;
use dryturn_runner::pool::{Lost, Queue};
use tokio::sync::mpsc::UnboundedSender;

use super::job::{Done, Job};
use super::options::Options;
use super::overrides::Overrides;
use super::planned::Planned;
use super::progress::{Progress, Slot};
use crate::run::Resources;

pub(super) struct Scheduler {
    options: Options,
    resources: Arc<Resources>,
    overrides: Overrides,
    /// The scenarios that have not begun.
    waiting: std::vec::IntoIter<Planned>,
    /// Those that have begun and are not yet handed over, in the plan's order.
    begun: VecDeque<Slot>,
    /// The position in the plan of the first of `begun`.
    first: usize,
    /// The positions of those that may yet begin an iteration.
    wanting_runs: Vec<usize>,
    /// The jobs that searches have called for. They go before any new iteration.
    followers: VecDeque<Job>,
    finished: UnboundedSender<Slot>,
}

impl Scheduler {
    pub(super) fn new(
        scenarios: Vec<Planned>,
        overrides: Overrides,
        options: Options,
        resources: Arc<Resources>,
        finished: UnboundedSender<Slot>,
    ) -> Self {
        Self {
            options,
            resources,
            overrides,
            waiting: scenarios.into_iter(),
            begun: VecDeque::new(),
            first: 0,
            wanting_runs: Vec::new(),
            followers: VecDeque::new(),
            finished,
        }
    }

    /// Hands over whatever an interrupt left unfinished.
    pub(super) async fn close(mut self) {
        while !self.begun.is_empty() || self.begin_scenario() {
            self.wanting_runs.clear();
            for slot in &mut self.begun {
                if let Slot::Begun(progress) = slot {
                    progress.interrupt();
                }
            }
            self.hand_over();
            // This lets each be reported before the next is made into a case.
            tokio::task::yield_now().await;
        }
    }

    /// Begins the next scenario of the plan, and says whether there was one.
    fn begin_scenario(&mut self) -> bool {
        let Some(planned) = self.waiting.next() else {
            return false;
        };
        self.wanting_runs.push(self.first + self.begun.len());
        self.begun
            .push_back(match planned.into_case(&self.overrides) {
                Ok(case) => Slot::Begun(Progress::new(case, &self.options)),
                Err(unrunnable) => Slot::Unrunnable(unrunnable),
            });
        true
    }

    /// The scenario at this position in the plan, unless it is unrunnable or handed over.
    fn progress(&mut self, position: usize) -> Option<&mut Progress> {
        match self.begun.get_mut(position.checked_sub(self.first)?)? {
            Slot::Begun(progress) => Some(progress),
            Slot::Unrunnable(_) => None,
        }
    }

    /// The first job of an iteration that is sure to be needed, from the earliest scenario that has one.
    fn begin_iteration(&mut self) -> Option<Job> {
        let mut tried = 0;
        while tried < self.wanting_runs.len() || self.begin_scenario() {
            let position = self.wanting_runs[tried];
            let job = self.begin_iteration_of(position);
            if self
                .progress(position)
                .is_some_and(|progress| progress.may_begin_more())
            {
                tried += 1;
            } else {
                self.wanting_runs.remove(tried);
            }
            if job.is_some() {
                return job;
            }
        }
        None
    }

    fn begin_iteration_of(&mut self, position: usize) -> Option<Job> {
        let exhausted = self.resources.models.exhausted();
        let progress = self.progress(position)?;
        if let Some(why) = exhausted
            && progress.case.may_spend()
        {
            progress.stop(why);
        }
        let iteration = progress.begin()?;
        let trial = progress.first_trial(iteration);
        Some(Job::first(
            position,
            iteration,
            progress.case.clone(),
            trial,
        ))
    }

    /// Counts the runs of a whole iteration.
    fn finish_iteration(&mut self, job: &Job, runs: Vec<RunResult>) {
        if let Some(progress) = self.progress(job.scenario) {
            progress.finish(job.iteration, runs);
        }
        self.hand_over();
    }

    fn announce(&self, runs: &[RunResult]) {
        if let Some(on_run) = &self.options.on_run {
            for run in runs {
                on_run(run.status);
            }
        }
    }

    /// Sends on the scenarios that are over, as far as the first that is not.
    fn hand_over(&mut self) {
        while let Some(mut slot) = self.begun.pop_front_if(|slot| slot.is_over()) {
            if let Some(journal) = &self.options.journal
                && let Slot::Begun(progress) = &mut slot
            {
                progress.add_uncounted(journal.recall_broken_rules(self.first));
            }
            // The receiver lasts as long as the scheduler does.
            let _ = self.finished.send(slot);
            self.first += 1;
        }
    }

    /// The next job that the journal has not saved. Those that it has are counted on the way.
    fn next_job(&mut self) -> Option<Job> {
        loop {
            let job = match self.followers.pop_front() {
                Some(job) if job.saved_alone_as().is_none() => return Some(job),
                Some(job) => job,
                None => self.begin_iteration()?,
            };
            let journal = self.options.journal.as_ref();
            let Some(runs) =
                journal.and_then(|journal| journal.recall(&job, self.options.update_goldens))
            else {
                return Some(job);
            };
            if self.options.update_goldens
                && job.iteration == 1
                && job.path.is_empty()
                && let Some(first) = runs.first()
            {
                let goldens = &self.resources.goldens;
                goldens.add_from_resumed(&job.case.scenario, first);
            }
            let next = match runs.first() {
                Some(run) if job.saved_alone_as().is_some() => job.followers(run),
                _ => Vec::new(),
            };
            if let Some(runs) = self.add(&job, Done { runs, next }) {
                self.finish_iteration(&job, runs);
            }
        }
    }

    /// Takes what came of `job`. If it was its iteration's last, gives all that iteration's runs.
    fn add(&mut self, job: &Job, done: Done) -> Option<Vec<RunResult>> {
        self.announce(&done.runs);
        let followers = done.next.len();
        self.followers.extend(done.next);
        let progress = self.progress(job.scenario)?;
        progress.add(job.iteration, job.path.clone(), done.runs, followers)
    }

    fn save(&self, job: &Job, runs: &mut Vec<RunResult>) {
        if let Some(journal) = &self.options.journal {
            journal.save(job, runs, self.options.update_goldens);
        }
    }
}

impl Queue for Scheduler {
    type Job = Job;
    type Done = Done;

    fn take(&mut self) -> Option<(Job, Duration)> {
        let Some(job) = self.next_job() else {
            self.hand_over();
            return None;
        };
        let limit = job.time_limit();
        Some((job, limit))
    }

    fn settle(&mut self, job: Job, done: Result<Done, Lost>, _: Duration) {
        let was_lost = done.is_err();
        let mut done = done.unwrap_or_else(|why| job.lost(&why));
        let is_saved_alone = job.saved_alone_as().is_some();
        if is_saved_alone && !was_lost {
            self.save(&job, &mut done.runs);
        }
        let Some(mut runs) = self.add(&job, done) else {
            return;
        };
        if !is_saved_alone && !was_lost {
            self.save(&job, &mut runs);
        }
        self.finish_iteration(&job, runs);
    }
}
