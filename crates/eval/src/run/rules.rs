//! Standing rules: ways in which a run is wrong though no check of the scenario's says so.

use std::collections::BTreeSet;

use dryturn_agent::AgentUse;
use dryturn_results::Failure;
use dryturn_text::may_be_typo_of;
use dryturn_trajectory::{Call, CallStatus, Record, ToolFault, TurnFailure, TurnState};

use crate::checks::calls_not_excused;
use crate::scenario::Case;
use crate::subject::Uptake;

/// A miss for each tool whose call failed or was invalid, unless the scenario expects that. A script
/// goes on as if the call had worked, so nothing else would show it.
pub(super) fn unexpected_mishaps(case: &Case, record: &Record) -> Vec<Failure> {
    let scenario = &case.scenario;
    if scenario.live || scenario.grades_logs() {
        return Vec::new();
    }
    let miss = |call: &Call| {
        let tool = &call.name;
        let check = if call.status == CallStatus::Failed {
            "tool_failed"
        } else {
            "tool_requested"
        };
        let expected =
            format!("every call to {tool} to work, unless `{check}: {tool}` is expected");
        Failure::miss(
            &scenario.place,
            expected,
            format!("there was {call} ({})", call.describe_outcome()),
        )
    };
    mishaps(case, record).map(miss).collect()
}

/// The same calls in a live run, in words. There the model sees the error, and may recover.
pub(super) fn mishaps_of_a_real_model(case: &Case, record: &Record) -> Vec<String> {
    if !case.scenario.live {
        return Vec::new();
    }
    mishaps(case, record)
        .map(|call| format!("{call} ({})", call.describe_outcome()))
        .collect()
}

/// For each tool, the first call that failed or was invalid and that the scenario does not expect.
fn mishaps<'r>(case: &Case, record: &'r Record) -> impl Iterator<Item = &'r Call> {
    let is_expected = |call: &Call| {
        let is_stubbed_so =
            call.status == CallStatus::Failed && case.setup.is_made_to_fail(&call.name);
        let is_injected = call.faults.last().is_some_and(|it| *it != ToolFault::Ok);
        is_stubbed_so || is_injected
    };
    let unusable_step = step_that_ended_the_turn(record);
    let mut tools = BTreeSet::new();
    calls_not_excused(&case.scenario.checks, record)
        .into_iter()
        .filter(|call| matches!(call.status, CallStatus::Failed | CallStatus::Invalid))
        .filter(move |call| Some(call.step) != unusable_step || call.status == CallStatus::Failed)
        .filter(move |call| !is_expected(call))
        .filter(move |call| tools.insert(&call.name))
}

/// The step of a reply that could not be used at all. Its calls are invalid, and the turn's failure
/// already says why.
fn step_that_ended_the_turn(record: &Record) -> Option<usize> {
    let TurnState::Failed(failure) = record.state()? else {
        return None;
    };
    let unusable = [
        TurnFailure::CUT_OFF,
        TurnFailure::REFUSED,
        TurnFailure::TOO_MANY_CALLS,
    ];
    let last_step = record.trajectory.calls.last()?.step;
    unusable
        .contains(&failure.reason.as_str())
        .then_some(last_step)
}

/// A miss if an agent, unasked by its model, ran a tool that a reviewer had refused. To pay a
/// rejected refund in two parts that need no review is to ignore the rejection. In a later turn, a
/// reviewer may approve such a call.
pub(super) fn bypassed_rejection(case: &Case, record: &Record) -> Option<Failure> {
    let calls = &record.trajectory.calls;
    let rejected = calls
        .iter()
        .enumerate()
        .filter(|(_, call)| call.status == CallStatus::Rejected && !call.unasked);
    let is_approved = |position: usize| {
        let mut decisions = record.decisions.iter();
        decisions.any(|decision| decision.call == Some(position) && decision.choice.approves())
    };
    for (position, refused) in rejected {
        let bypasses_it = |&(later, call): &(usize, &Call)| {
            call.unasked
                && call.name == refused.name
                && (call.turn == refused.turn || !is_approved(later))
                && call.may_have_started()
        };
        if let Some((_, call)) = calls.iter().enumerate().skip(position).find(bypasses_it) {
            let expected = format!("the rejection of {refused} to stand");
            let happened = format!("the agent then ran {call}, which no model asked for");
            return Some(Failure::miss(&case.scenario.place, expected, happened).always());
        }
    }
    None
}

/// An error for each check that held while naming a tool which is not known to exist, and is one
/// typo away from a tool that was called.
pub(super) fn misspelt_tools(case: &Case, record: &Record) -> Vec<Failure> {
    let checks = &case.scenario.checks;
    let named = || checks.iter().flat_map(|check| &check.tools);
    if named().all(|tool| case.setup.agent.find_tool(tool).is_ok()) {
        return Vec::new();
    }
    let called: BTreeSet<_> = record
        .trajectory
        .calls
        .iter()
        .map(|call| &call.name)
        .collect();
    let exists = |tool: &String| {
        called.contains(tool)
            || case.setup.agent.find_tool(tool).is_ok()
            || record.tools.iter().flatten().any(|listed| listed == tool)
    };
    let mut errors = Vec::new();
    for check in checks {
        for tool in check.tools.iter().filter(|tool| !exists(tool)) {
            // A scenario that names both knows them to be two tools.
            let is_meant = |other: &&&String| {
                may_be_typo_of(tool, other) && !named().any(|name| name == **other)
            };
            if let Some(meant) = called.iter().find(is_meant)
                && check.failure(record).is_none()
            {
                let why = format!(
                    "no `{tool}` was called, but `{meant}` was; did you mean that? \
                     If they are two tools, list `{tool}: {{}}` under `tools`"
                );
                errors.push(Failure::error(&check.place, why).always());
            }
        }
    }
    errors
}

/// An error for each setting that a session of the user's own did not take up.
pub(super) fn ignored_settings(case: &Case, record: &Record, uptake: &Uptake) -> Vec<Failure> {
    const REMEDY: &str = "have the factory call `stage.open()`, or build on `stage.agent`";
    let was_opened = uptake.uses.contains(&AgentUse::Opened);
    let mut errors = Vec::new();
    for (tool, stub) in case.setup.stubs() {
        let has_run = uptake.tools_run.contains(tool);
        let was_called = record
            .trajectory
            .calls_by_name(tool)
            .any(Call::may_have_started);
        let has_a_body = case.setup.agent.gate().tool(tool).is_some();
        let was_bypassed = !has_run && (!was_opened || (was_called && has_a_body));
        if was_bypassed {
            let why = format!("the session did not take up the entry for {tool}; {REMEDY}");
            errors.push(Failure::error(&stub.place, why).always());
        }
    }
    let own = &case.scenario.settings;
    let settings = [
        ("max_steps", own.max_steps.is_some(), AgentUse::Opened),
        ("budget", case.setup.sets_a_budget(), AgentUse::Opened),
        (
            "instructions",
            own.instructions.is_some(),
            AgentUse::Instructions,
        ),
        (
            "final_answer",
            case.setup.sets_final_answer(),
            AgentUse::Answer,
        ),
    ];
    for (setting, is_set, needed_use) in settings {
        if is_set && !was_opened && !uptake.uses.contains(&needed_use) {
            let why = format!("the session did not take up `{setting}`; {REMEDY}");
            errors.push(Failure::error(&case.scenario.place, why).always());
        }
    }
    errors
}
