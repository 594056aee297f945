//! What a whole search, in which nothing failed, has left untested.

use std::collections::BTreeMap;

use dryturn_results::Coverage;
use dryturn_trajectory::{Call, CallStatus, Seen};

use super::changes::Changes;
use super::context::Context;
use crate::checks::reads_as_an_error;
use crate::scenario::{Explore, broken_sql};

#[derive(Default)]
pub(super) struct Gaps {
    /// The tools that never ran or reached a review, or whose every call that ran gave an error.
    pub(super) unreached: Vec<String>,
    /// The tools that gave results, each with the tables that it never changed and might have.
    pub(super) idle: BTreeMap<String, Vec<String>>,
    /// What is wrong with each tool that never ran, and whose SQL could not.
    pub(super) faults: Vec<String>,
}

impl Gaps {
    /// Finds them from what became of the calls, and how many of each tool's results were errors.
    pub(super) fn find(
        coverage: &Coverage,
        error_results: &BTreeMap<String, u64>,
        explore: &Explore,
        context: &Context,
    ) -> Self {
        let mut gaps = Self::default();
        let changes = context.changes.get();
        let mut worked = Vec::new();
        let mut only_reviewed = Vec::new();
        for tool in context.catalog.names() {
            let counts = coverage.tool(&tool).copied().unwrap_or_default();
            let errors = error_results.get(&tool).copied().unwrap_or(0);
            if !counts.has_run() {
                if let Some(defect) = changes.and_then(|it| it.defect_of(&tool)) {
                    gaps.faults.push(broken_sql(&tool, defect));
                } else if counts.parked > 0 {
                    only_reviewed.push(tool);
                } else {
                    gaps.unreached.push(tool);
                }
            } else if explore.may_do_nothing.contains(&tool) {
                continue;
            } else if counts.ran + counts.stub_ran > errors {
                worked.push(tool);
            } else if !context.catalog.has_a_fixed_result(&tool) {
                gaps.unreached.push(tool);
            } else if errors > 0 {
                // A stub that returns an error must still not stand in for a change to the tables.
                worked.push(tool);
            }
        }
        if let Some(changes) = changes {
            gaps.add_idle(changes, worked, &only_reviewed, context);
        }
        gaps
    }

    /// Adds those of the tools that `worked` which changed too little.
    fn add_idle(
        &mut self,
        changes: &Changes,
        worked: Vec<String>,
        only_reviewed: &[String],
        context: &Context,
    ) {
        let reviews_guard_the_tables = only_reviewed
            .iter()
            .any(|tool| !changes.spares_checked_tables(tool));
        for tool in worked {
            let cannot_change_them =
                changes.spares_checked_tables(&tool) || context.catalog.has_a_fixed_result(&tool);
            // With no review to explain why the tables stay as they are, a tool that writes elsewhere
            // or is a stub may well be the one that should change them.
            let is_excused =
                changes.only_reads(&tool) || (cannot_change_them && reviews_guard_the_tables);
            let untested = changes.untested_tables().filter(|_| !is_excused);
            if let Some(tables) = changes.unchanged_by(&tool).or(untested) {
                self.idle.insert(tool, tables.iter().cloned().collect());
            }
        }
    }
}

/// Whether `call` was seen to give a result, and that reads as an error.
pub(super) fn gave_an_error_result(call: &Call) -> bool {
    let is_in_sight = call.seen != Some(Seen::InModelTraffic) && !call.left_to_body;
    call.status == CallStatus::Ran
        && is_in_sight
        && call.result.as_ref().is_some_and(reads_as_an_error)
}
