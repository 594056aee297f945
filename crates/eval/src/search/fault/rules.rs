//! What a run with a fault is held to, beside its clean run.

use std::collections::HashMap;

use dryturn_results::{Failure, FaultEnding, FaultInfo, RunResult};
use dryturn_text::{brief, times};
use dryturn_trajectory::{Hold, Record, TurnState};
use serde_json::Value;

use super::injector::{FaultInjector, Target};
use crate::scenario::Case;
use crate::search::clean_run::{broke_off, tools_without_points};
use crate::search::effects::{Mask, harmful_repeats, ran_too_often};

/// An error if a tool ran where no fault could reach it, unless the subject says that it may be repeated.
pub(super) fn out_of_reach(
    case: &Case,
    record: &Record,
    injector: &FaultInjector,
) -> Option<Failure> {
    if broke_off(record) {
        return None;
    }
    let subject = case.setup.subject();
    let log = injector.log();
    let mut tools = tools_without_points(record.trajectory.calls.iter(), &log.starts);
    let tool = tools.find(|tool| !subject.is_harmless_to_repeat(tool))?;
    let remedy = if subject.abilities().is_a_program {
        "call it at DRYTURN_TOOLS_URL, report it at DRYTURN_REPORT_URL or, if a repeat is harmless, \
         list it under the agent's `idempotent`"
    } else {
        "have the factory call `stage.open()`"
    };
    let why = format!("{tool} ran where no fault can reach it; {remedy}");
    Some(Failure::error(&case.scenario.place, why))
}

/// A run that has a fault, and the clean run that it is held against.
#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    pub(super) case: &'a Case,
    pub(super) faulted: &'a FaultInjector,
    pub(super) clean: &'a FaultInjector,
}

impl Comparison<'_> {
    /// A miss for each effect that the fault has repeated.
    pub(super) fn repeats(self) -> Vec<Failure> {
        let mut misses = self.repeats_among(|tool| !self.case.is_idempotent(tool));
        let done = self.faulted.counter.effects();
        misses.extend(harmful_repeats(
            self.case,
            &done,
            &self.clean.counter.effects(),
        ));
        misses
    }

    /// Whether an `idempotent` tool acted again, so that only its effect can show if that was harmless.
    pub(super) fn repeats_an_idempotent_tool(self) -> bool {
        let repeats = self.repeats_among(|tool| self.case.is_idempotent(tool));
        !repeats.is_empty()
    }

    fn repeats_among(self, is_included: impl Fn(&str) -> bool) -> Vec<Failure> {
        let done = self.faulted.counter.effects();
        let clean = self.clean.counter.effects();
        let mut misses = Vec::new();
        for (tool, effects) in &done.by_tool {
            let usual = clean.of(tool);
            if effects.len() > 1 && !usual.starts_with(effects) && is_included(tool) {
                misses.extend(self.repeat(tool, effects, usual));
            }
        }
        misses
    }

    /// A miss if `effects` hold a repeat. An agent may meet a fault with calls that the clean run
    /// never made, and a real model may take another path, so a new call alone is none.
    fn repeat(self, tool: &str, effects: &[Value], usual: &[Value]) -> Option<Failure> {
        let case = self.case;
        let target = self.faulted.target.as_ref();
        // Another try may have a new key or new words among its arguments.
        let is_held_to_its_count = !case.scenario.live
            || target.and_then(Target::lost_tool) == Some(tool)
            || case.routes.has(tool);
        if is_held_to_its_count && !usual.is_empty() && effects.len() > usual.len() {
            return Some(ran_too_often(case, tool, effects.len(), usual.len()));
        }
        let mask = Mask::new(case, tool);
        let counts = |effects: &[Value]| {
            let mut counts: HashMap<Value, usize> = HashMap::new();
            for arguments in effects {
                *counts.entry(mask.apply(arguments)).or_default() += 1;
            }
            counts
        };
        let usual_counts = counts(usual);
        let new_counts = counts(effects);
        for arguments in effects.iter().map(|it| mask.apply(it)) {
            let allowed = usual_counts.get(&arguments).copied().unwrap_or(1);
            let acted = new_counts[&arguments];
            if acted > allowed {
                let expected = format!("{tool} {} to run {}", brief(&arguments), times(allowed));
                let happened = format!("it ran {}{}", times(acted), case.hint_on_repeat(tool));
                return Some(Failure::miss(&case.scenario.place, expected, happened));
            }
        }
        None
    }
}

/// What reports say of the fault that `injector` was to give `run`.
pub(super) fn describe(injector: &FaultInjector, run: &RunResult) -> Option<Box<FaultInfo>> {
    let target = injector.target.as_ref()?;
    let place = match (&injector.log().injected_at, target) {
        (Some(place), _) => place.clone(),
        (None, Target::Request(number, _)) => format!("model request {number}"),
        (None, Target::Numbered { tool, number, .. }) => format!("execution {number} of {tool}"),
        (None, Target::Execution(landmark, _)) => format!("an execution of {}", landmark.words()),
    };
    let record = &run.record;
    let ending = if matches!(record.state(), Some(TurnState::Failed(_))) {
        FaultEnding::GaveUp
    } else if record.held().any(|call| call.hold == Some(Hold::InDoubt)) {
        FaultEnding::LeftInDoubt
    } else {
        FaultEnding::WentOn
    };
    Some(Box::new(FaultInfo::new(target.fault(), place, ending)))
}
