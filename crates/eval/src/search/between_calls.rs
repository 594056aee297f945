//! Holding a run's world to checks between its calls, so that harm which is later undone is seen.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use dryturn_results::Failure;
use dryturn_trajectory::{Call, Observation, Record, Sight};

use crate::checks::{Check, Probe};
use crate::run::{observe_command, observe_function, observe_query};
use crate::sync::lock;
use crate::world::World;

/// Checks that look at the world, and what they have found in one run.
pub(super) struct BetweenCalls {
    checks: Vec<Check>,
    /// The first failure of each, in the order found, with the check's position in `checks`.
    found: Mutex<Vec<(usize, Failure)>>,
    /// Whether the world may have changed since the checks were last held.
    is_unchecked: AtomicBool,
    /// The record as it stood at the model's last request, if a check wants it.
    record_so_far: Mutex<Option<Record>>,
}

impl BetweenCalls {
    pub(super) fn new(checks: Vec<Check>) -> Self {
        Self {
            checks,
            found: Mutex::default(),
            is_unchecked: AtomicBool::new(false),
            record_so_far: Mutex::default(),
        }
    }

    /// Whether a check wants the record so far: on its stdin, or for an alternative to a query.
    pub(super) fn wants_a_record(&self) -> bool {
        let mut parts = self.checks.iter().flat_map(Check::parts);
        parts.any(|part| !matches!(part.probe(), Some(Probe::Sql(_) | Probe::Function(_))))
    }

    /// Notes that the world may have changed, so that the checks are due before the next reply.
    pub(super) fn note_unchecked(&self) {
        self.is_unchecked.store(true, Ordering::SeqCst);
    }

    /// Keeps the record for the reply that is about to be asked for, if a check wants it. It is kept
    /// even if no check is due, since a call that is still running can make them due before the reply.
    pub(super) fn keep_record(&self, record: impl FnOnce() -> Record) {
        if self.wants_a_record() {
            *lock(&self.record_so_far) = Some(record());
        }
    }

    /// The record to hold the checks to before a reply, if they are due.
    pub(super) fn take_record_if_due(&self) -> Option<Record> {
        let record = lock(&self.record_so_far).take();
        if !self.is_unchecked.load(Ordering::SeqCst) {
            return None;
        }
        Some(record.unwrap_or_else(record_without_calls))
    }

    /// Holds each check that has not yet failed to the world as it is now.
    pub(super) async fn hold(&self, world: &World, mut record: Record) {
        self.is_unchecked.store(false, Ordering::SeqCst);
        for (position, check) in self.checks.iter().enumerate() {
            if lock(&self.found).iter().any(|(it, _)| *it == position) {
                continue;
            }
            for probe in check.probes() {
                let seen = match probe {
                    Probe::Sql(query) => observe_query(world, query).await,
                    Probe::Command(command) => observe_command(world, command, &record).await,
                    Probe::Function(observer) => observe_function(world, observer).await,
                    _ => Err("it cannot be observed between calls".to_owned()),
                };
                let probe = probe.key();
                record.observations.push(Observation { probe, seen });
            }
            if let Some(failure) = check.failure(&record) {
                lock(&self.found).push((position, failure));
            }
        }
    }

    /// The checks that have failed.
    pub(super) fn failed(&self) -> Vec<&Check> {
        let found = lock(&self.found);
        found.iter().map(|(it, _)| &self.checks[*it]).collect()
    }

    /// Puts the first failure that it found before those that were found at the run's end.
    pub(super) fn add_to(&self, failures: &mut Vec<Failure>) {
        if let Some((_, first)) = lock(&self.found).first() {
            put_first(first.clone(), failures);
        }
    }
}

/// The record to check against when none was kept. Checks on calls cannot tell from it.
fn record_without_calls() -> Record {
    let mut record = Record::default();
    record.trajectory.sight = Sight::Answers;
    record
}

/// Whether a body is still running, so that its work is only half done. A call of an earlier step
/// only waits for a sub-agent.
pub(super) fn is_in_a_call(record: &Record) -> bool {
    let calls = &record.trajectory.calls;
    let last_step = calls.iter().map(|call| call.step).max();
    let is_running = |call: &Call| call.span.is_some_and(|span| span.end == u32::MAX);
    calls
        .iter()
        .any(|it| Some(it.step) == last_step && is_running(it))
}

/// Puts `first` in front, in the place of any later failure of the same check.
pub(super) fn put_first(first: Failure, failures: &mut Vec<Failure>) {
    failures.retain(|later| later.place != first.place || later.expected != first.expected);
    failures.insert(0, first);
}
