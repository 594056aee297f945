//! Holding one run to `always` between its calls.

use std::sync::{Arc, Weak};

use dryturn_results::{Failure, FailureKind};
use dryturn_trajectory::Record;

use super::context::Context;
use crate::checks::Check;
use crate::search::between_calls::{BetweenCalls, put_first};
use crate::search::withheld::Withheld;
use crate::world::World;

/// What has been seen to go wrong while a run was under way.
pub(super) struct Watch {
    pub(super) context: Arc<Context>,
    /// The world must not be kept alive, or its store could not be used again.
    pub(super) world: Weak<World>,
    pub(super) between_calls: BetweenCalls,
    pub(super) withheld: Withheld,
}

impl Watch {
    pub(super) fn new(context: Arc<Context>, world: &Arc<World>) -> Self {
        Self {
            between_calls: BetweenCalls::new(context.world_checks.clone()),
            context,
            world: Arc::downgrade(world),
            withheld: Withheld::default(),
        }
    }

    /// Whether the run can no longer pass, so that no further call is worth making.
    pub(super) fn has_gone_wrong(&self, world: &World) -> bool {
        !self.between_calls.failed().is_empty()
            || !self.withheld.is_empty()
            || !world.faults().is_empty()
    }

    /// Puts what it saw before the `failures` that were found at the run's end.
    pub(super) fn add_to(&self, failures: &mut Vec<Failure>) {
        self.between_calls.add_to(failures);
        if let Some(error) = self.withheld.error(&self.context.real, &self.context.place) {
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
