//! What a run did where no crash could reach it. Nothing is claimed about that.

use dryturn_results::Failure;
use dryturn_trajectory::{Call, Record, Seen};

use super::injector::CrashLog;
use crate::scenario::Case;
use crate::search::clean_run;

/// An error if a part of the run had no crash point, unless the subject says that it may be repeated.
pub(super) fn out_of_reach(case: &Case, record: &Record, log: &CrashLog) -> Option<Failure> {
    // A run that broke off has an error already.
    if clean_run::broke_off(record) {
        return None;
    }
    let subject = case.setup.subject();
    let is_outside = subject.abilities().is_outside;
    let mut tools = tools_without_points(record, log);
    let why = match tools.find(|tool| !subject.is_harmless_to_repeat(tool)) {
        Some(tool) if is_outside => format!(
            "{tool} was seen only in model traffic, where a crash cannot show a repeat; call it at \
             DRYTURN_TOOLS_URL, report it at DRYTURN_REPORT_URL or, if a repeat is harmless, list \
             it under the agent's `idempotent`"
        ),
        Some(tool) => format!(
            "a call to {tool} is not in the run's ledger, so there is no point in it to crash at; \
             have the session store its calls in `stage.world.ledger()`"
        ),
        None if !is_outside && log.points > 0 && log.rested_turns.len() < record.turns.len() => {
            "the session stores only a part of its turn in the run's ledger, so a crash cannot \
             reach the rest; have it store each turn to its end in `stage.world.ledger()`"
                .to_owned()
        }
        None => return None,
    };
    Some(Failure::error(&case.scenario.place, why))
}

/// The tools that may have started more often than the run passed a point at their start.
pub(super) fn tools_without_points<'a>(
    record: &'a Record,
    log: &'a CrashLog,
) -> impl Iterator<Item = &'a str> {
    // A routed call from another program is counted, and the points are around that program's.
    let needs_a_point =
        |call: &&Call| !log.routes.has(&call.name) || call.seen != Some(Seen::AtTool);
    let calls = record.trajectory.calls.iter().filter(needs_a_point);
    clean_run::tools_without_points(calls, &log.starts)
}
