//! The rules on how often a tool acts in a run with crashes, and with which arguments.

use std::collections::HashSet;

use dryturn_results::Failure;
use dryturn_text::{brief, times};
use dryturn_trajectory::{Args, Choice, Pattern, Record, Resolution, TurnState};
use serde_json::Value;

use crate::scenario::Case;
use crate::search::effects::{Effects, Mask, first_difference, ran_too_often};

/// A miss for each tool that did something in a crashed run that it did not do in the clean one.
pub(super) fn beyond_the_clean_run(
    case: &Case,
    crashed: &Effects,
    clean: &Effects,
) -> Vec<Failure> {
    let mut misses = Vec::new();
    for (tool, effects) in &crashed.by_tool {
        let usual = clean.of(tool);
        if effects.len() > usual.len() && !case.is_idempotent(tool) {
            misses.push(ran_too_often(case, tool, effects.len(), usual.len()));
        } else if effects != usual {
            misses.extend(other_arguments(case, tool, effects, usual));
        }
    }
    misses
}

/// A miss for each route that a completed run called less often than the clean one. The tool around
/// a route may be entered again and skip the request, and nothing else would show that.
pub(super) fn lost_at_a_route(
    case: &Case,
    record: &Record,
    crashed: &Effects,
    clean: &Effects,
) -> Vec<Failure> {
    if !matches!(record.state(), Some(TurnState::Completed { .. })) {
        return Vec::new();
    }
    let mut misses = Vec::new();
    for tool in case.routes.tools() {
        let usual = clean.of(tool).len();
        let ran = crashed.of(tool).len();
        if ran < usual && !case.is_idempotent(tool) {
            let expected = format!("{tool} to run {}, as in the clean run", times(usual));
            let happened = format!("it ran {}, and the agent answered all the same", times(ran));
            misses.push(Failure::miss(&case.scenario.place, expected, happened));
        }
    }
    misses
}

/// A miss for the first of `effects` whose arguments are not among the `usual` ones.
fn other_arguments(case: &Case, tool: &str, effects: &[Value], usual: &[Value]) -> Option<Failure> {
    let mask = Mask::new(case, tool);
    let may_repeat = case.is_idempotent(tool);
    if may_repeat && mask.hides_everything() {
        return None;
    }
    let mut unmatched: Vec<Value> = usual.iter().map(|it| mask.apply(it)).collect();
    let mut new = Vec::new();
    for arguments in effects.iter().map(|it| mask.apply(it)) {
        match unmatched.iter().position(|usual| *usual == arguments) {
            Some(_) if may_repeat => {}
            Some(position) => {
                unmatched.remove(position);
            }
            None => new.push(arguments),
        }
    }
    let new = new.first()?;
    let expected = format!("{tool} to run only with the arguments of the clean run");
    let happened = match unmatched.first() {
        Some(usual) => format!(
            "it ran with {} in place of {}; if that field differs between any two runs, \
             add `vary: [\"{tool}:{}\"]`",
            brief(new),
            brief(usual),
            first_difference(usual, new).join("."),
        ),
        None => format!(
            "it ran with {}, and never in the clean run; if recovery is meant to call it, \
             add `vary: [\"{tool}:*\"]`",
            brief(new),
        ),
    };
    Some(Failure::miss(&case.scenario.place, expected, happened))
}

/// A failure if `tool` acted more often than the model and the scenario's people asked for.
pub(super) fn beyond_the_requests(
    case: &Case,
    record: &Record,
    done: &Effects,
    tool: &str,
) -> Option<Failure> {
    if case.is_idempotent(tool) {
        return None;
    }
    let calls = &record.trajectory.calls;
    let started: HashSet<usize> = (0..calls.len())
        .filter(|&position| calls[position].name == tool && calls[position].may_have_started())
        .collect();
    let asked = started.iter().filter(|&&it| !calls[it].unasked).count();
    let retries = record
        .decisions
        .iter()
        .filter(|decision| decision.choice == Choice::Resolve(Resolution::Retry))
        .filter(|decision| decision.call.is_some_and(|call| started.contains(&call)))
        .count();
    let acted = done.of(tool).len();
    let allowed = asked.max(1) + retries;
    if acted <= allowed {
        return None;
    }
    let place = &case.scenario.place;
    if asked == 0 && acted <= started.len() {
        let why = format!(
            "{tool} ran {} with no model asking for it, so one crash cannot show whether that was \
             a repeat; use `crash: sweep`, which compares it with a clean run",
            times(acted)
        );
        return Some(Failure::error(place, why));
    }
    let expected = format!("{tool} to run {}, as was asked for", times(allowed));
    Some(Failure::miss(
        place,
        expected,
        format!("it ran {}{}", times(acted), case.hint_on_repeat(tool)),
    ))
}

/// An error if a route was called twice with the same arguments, in a run that crashed in `crashed`.
pub(super) fn repeated_at_a_route(case: &Case, done: &Effects, crashed: &str) -> Option<Failure> {
    let is_repeated = |tool: &&str| {
        let mask = Mask::new(case, tool);
        let effects: Vec<Value> = done.of(tool).iter().map(|it| mask.apply(it)).collect();
        (1..effects.len()).any(|later| effects[..later].contains(&effects[later]))
    };
    let routed = case.routes.tools();
    let mut unsafe_to_repeat = routed.filter(|tool| *tool != crashed && !case.is_idempotent(tool));
    let tool = unsafe_to_repeat.find(is_repeated)?;
    let why = format!(
        "{tool} ran again with the same arguments, and one crash cannot show whether that was a \
         repeat; use `crash: sweep`, which compares it with a clean run"
    );
    Some(Failure::error(&case.scenario.place, why))
}

/// A miss if `tool` ran with other values than the model asked for, and no reviewer edited them.
/// The agent may add arguments of its own.
pub(super) fn altered_request(case: &Case, record: &Record, tool: &str) -> Option<Failure> {
    let mask = Mask::new(case, tool);
    let edits = record
        .decisions
        .iter()
        .filter(|decision| matches!(decision.choice, Choice::Edit { .. }));
    let edited: HashSet<usize> = edits.filter_map(|decision| decision.call).collect();
    for (position, call) in record.trajectory.calls.iter().enumerate() {
        if call.name != tool || !call.may_have_started() || edited.contains(&position) {
            continue;
        }
        let requested = call
            .requested_arguments
            .as_ref()
            .and_then(|it| it.object().ok());
        let (Some(requested), Ok(given)) = (requested, call.arguments.object()) else {
            continue;
        };
        let asked = mask.apply(requested);
        let ran = mask.apply(given);
        if !Pattern::literal(asked.clone()).matches(&ran, Args::Subset) {
            let expected = format!("{tool} to run with the arguments that the model asked for");
            let happened = format!(
                "it ran with {} in place of {}; if the agent always changes that field, \
                 use `crash: sweep`, which compares it with a clean run",
                brief(ran),
                brief(asked)
            );
            return Some(Failure::miss(&case.scenario.place, expected, happened));
        }
    }
    None
}
