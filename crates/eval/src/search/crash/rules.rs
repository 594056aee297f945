//! The rules that every run with crashes is held to.

use dryturn_agent::Effect;
use dryturn_hitl::ASK_USER;
use dryturn_results::Failure;
use dryturn_text::counted;
use dryturn_trajectory::{Record, Seen, TurnState};

use super::injector::CrashLog;
use crate::scenario::Case;

/// An error if the subject has a tool whose repeat could not be seen.
pub(super) fn uncountable_call(case: &Case, record: &Record) -> Option<Failure> {
    if record
        .state()
        .is_none_or(|state| *state == TurnState::Running)
    {
        return None;
    }
    let subject = case.setup.subject();
    let is_harmless = |tool: &str| tool == ASK_USER || subject.is_harmless_to_repeat(tool);
    let mut calls = record.trajectory.calls.iter();
    let call =
        calls.find(|call| call.seen == Some(Seen::InModelTraffic) && !is_harmless(&call.name))?;
    let why = format!(
        "{} was seen only in model traffic, where a crash cannot show a repeat; call it at \
         DRYTURN_TOOLS_URL or, if a repeat is harmless, list it under the agent's `idempotent`",
        call.name
    );
    Some(Failure::error(&case.scenario.place, why))
}

/// A miss for each tool that is not idempotent and acted more often than in the clean run.
pub(super) fn repeated_effects(case: &Case, crashed: &CrashLog, clean: &CrashLog) -> Vec<Failure> {
    let is_idempotent = |tool: &str| {
        let tool = case.setup.agent.find_tool(tool);
        tool.is_ok_and(|tool| tool.policy().effect == Effect::Idempotent)
    };
    let mut misses = Vec::new();
    for (tool, &effects) in &crashed.effects {
        let usual = clean.effects.get(tool).copied().unwrap_or(0);
        if effects > usual && !is_idempotent(tool) {
            let expected = format!("{tool} to run {}, as in the clean run", times(usual));
            let happened = format!("it ran {}", times(effects));
            misses.push(Failure::miss(&case.scenario.place, expected, happened));
        }
    }
    misses
}

fn times(count: usize) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => counted(count, "time"),
    }
}
