//! Holding one run to `always` between its calls.

use std::sync::{Arc, OnceLock, Weak};

use dryturn_results::{Failure, FailureKind};
use dryturn_trajectory::{Observation, Record};

use super::terms::Terms;
use crate::checks::{Check, Probe};
use crate::run::{observe_command, observe_query};
use crate::search::withheld::Withheld;
use crate::world::World;

/// What has been seen to go wrong while a run was under way.
pub(super) struct Watch {
    pub(super) terms: Arc<Terms>,
    /// The world must not be kept alive, or its store could not be used again.
    pub(super) world: Weak<World>,
    /// The first check on the world that did not hold.
    failure: OnceLock<Failure>,
    pub(super) withheld: Withheld,
}

impl Watch {
    pub(super) fn new(terms: Arc<Terms>, world: &Arc<World>) -> Self {
        Self {
            terms,
            world: Arc::downgrade(world),
            failure: OnceLock::new(),
            withheld: Withheld::default(),
        }
    }

    /// Whether a check wants the record so far: on its stdin, or for an alternative to a query.
    pub(super) fn wants_a_record(&self) -> bool {
        let mut parts = self.terms.world_checks.iter().flat_map(Check::parts);
        parts.any(|part| !matches!(part.probe(), Some(Probe::Sql(_))))
    }

    /// Holds the checks on the world as it is now.
    pub(super) async fn hold(&self, world: &World, mut record: Record) {
        for check in &self.terms.world_checks {
            if self.failure.get().is_some() {
                return;
            }
            for probe in check.probes() {
                let seen = match probe {
                    Probe::Sql(query) => observe_query(world, query).await,
                    Probe::Command(command) => observe_command(world, command, &record).await,
                    _ => Err("it cannot be observed between calls".to_owned()),
                };
                let probe = probe.key();
                record.observations.push(Observation { probe, seen });
            }
            if let Some(failure) = check.failure(&record) {
                self.failure.get_or_init(|| failure);
            }
        }
    }

    /// Whether the run can no longer pass, so that no further call is worth making.
    pub(super) fn has_gone_wrong(&self, world: &World) -> bool {
        self.failure.get().is_some() || !self.withheld.is_empty() || !world.faults().is_empty()
    }

    /// Puts what it saw before the `failures` that were found at the run's end.
    pub(super) fn add_to(&self, failures: &mut Vec<Failure>) {
        if let Some(first) = self.failure.get() {
            put_first(first.clone(), failures);
        }
        if let Some(error) = self.withheld.error(&self.terms.real, &self.terms.place) {
            failures.insert(0, error);
        }
    }
}

/// Holds the checks on calls to the record as it stood after each call but the last, and puts the
/// earliest miss first among the `failures`.
pub(super) fn hold_after_each_call(checks: &[Check], record: &Record, failures: &mut Vec<Failure>) {
    let on_calls = || checks.iter().filter(|check| !check.looks_at_effects());
    if on_calls().next().is_none() {
        return;
    }
    let mut earlier = record.clone();
    let mut earliest = None;
    for calls in (1..record.trajectory.calls.len()).rev() {
        earlier.trajectory.calls.truncate(calls);
        earlier.decisions.retain(|it| it.call < Some(calls));
        let mut found = on_calls().filter_map(|check| check.failure(&earlier));
        // What cannot be told yet may be told by a later call, so only a miss counts here.
        if let Some(miss) = found.find(|failure| failure.kind == FailureKind::Miss) {
            earliest = Some(miss);
        }
    }
    if let Some(miss) = earliest {
        put_first(miss, failures);
    }
}

/// Puts `first` in front, in the place of any later failure of the same check.
fn put_first(first: Failure, failures: &mut Vec<Failure>) {
    failures.retain(|later| later.place != first.place || later.expected != first.expected);
    failures.insert(0, first);
}
