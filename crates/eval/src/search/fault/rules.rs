//! What a run with a fault is held to, beside its clean run.

use std::collections::{BTreeMap, HashMap};

use dryturn_results::{Failure, FaultEnding, FaultInfo, RunResult};
use dryturn_text::{brief, times};
use dryturn_trajectory::{Call, Hold, Record, TurnState};
use serde_json::Value;

use super::injector::{FaultInjector, Target};
use crate::checks::Check;
use crate::scenario::{Action, Case};
use crate::search::clean_run::{broke_off, tools_without_points};
use crate::search::effects::{Effects, Mask, harmful_repeats, ran_too_often};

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
    let remedy = if subject.abilities().is_outside {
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
        let repeats = self.repeats_among(|tool| !self.case.is_idempotent(tool));
        let mut misses: Vec<Failure> = repeats.into_values().collect();
        let mut rewriters = self.repeated_idempotent_tools();
        rewriters.retain(|tool| {
            let usual = self.clean.writes.writes(tool).unwrap_or(0);
            self.faulted.writes.writes(tool) > Some(usual.max(1))
        });
        let mut done = self.faulted.counter.effects();
        done.changed_by_repeats.extend(rewriters);
        misses.extend(harmful_repeats(
            self.case,
            &done,
            &self.clean.counter.effects(),
        ));
        misses
    }

    /// Whether the run did something that only `check`, which looks at effects, can show to be harmless.
    pub(super) fn calls_for(self, check: &Check) -> bool {
        if !self.repeated_idempotent_tools().is_empty() {
            return true;
        }
        let Some(lost) = self.faulted.target.as_ref().and_then(Target::lost_tool) else {
            return false;
        };
        let done = self.faulted.counter.effects();
        let clean = self.clean.counter.effects();
        // An agent that hands over after a lost lookup leaves its work undone, and repeats no write.
        let only_stopped_short = self.faulted.writes.writes(lost) == Some(0)
            && !check.looks_beyond_the_ledger()
            && acts_more(&clean, &done);
        // One that did all that the clean run did may have made up for the loss out of sight.
        let did_it_all = check.looks_beyond_the_ledger() && !acts_more(&clean, &done);
        did_it_all || (acts_more(&done, &clean) && !only_stopped_short)
    }

    pub(super) fn repeated_idempotent_tools(self) -> Vec<String> {
        let repeats = self.repeats_among(|tool| self.case.is_idempotent(tool));
        repeats.into_keys().collect()
    }

    /// The `idempotent` tools that acted again, and whose effects no check, table or route shows.
    pub(super) fn taken_on_trust(self, clean_record: &Record) -> Vec<String> {
        let case = self.case;
        if case.checks_effects() {
            return Vec::new();
        }
        let is_seen = |tool: &str| {
            let is_sql = matches!(case.setup.action_of(tool), Some(Action::Sql(_)));
            let writes = self.faulted.writes.writes(tool);
            writes.is_some_and(|writes| writes > 0 || is_sql)
                || calls_a_route(case, clean_record, tool)
        };
        let mut tools = self.repeated_idempotent_tools();
        tools.retain(|tool| !is_seen(tool));
        tools
    }

    /// The miss of each tool that acted again.
    fn repeats_among(self, is_included: impl Fn(&str) -> bool) -> BTreeMap<String, Failure> {
        let done = self.faulted.counter.effects();
        let clean = self.clean.counter.effects();
        let mut misses = BTreeMap::new();
        for (tool, effects) in &done.by_tool {
            let usual = clean.of(tool);
            if effects.len() > 1 && !usual.starts_with(effects) && is_included(tool) {
                let miss = self.repeat(tool, effects, usual);
                misses.extend(miss.map(|miss| (tool.clone(), miss)));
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

/// Whether any tool acted more often in `one` run than in the `other`.
fn acts_more(one: &Effects, other: &Effects) -> bool {
    let mut tools = one.by_tool.iter();
    tools.any(|(tool, effects)| effects.len() > other.of(tool).len())
}

/// Whether a route whose count decides was asked while `tool` ran.
fn calls_a_route(case: &Case, record: &Record, tool: &str) -> bool {
    let is_counted = |call: &&Call| case.routes.has(&call.name) && !case.is_idempotent(&call.name);
    let requests = record.trajectory.calls.iter().filter(is_counted);
    let arrivals: Vec<u32> = requests.filter_map(|call| Some(call.span?.start)).collect();
    let mut spans = record
        .trajectory
        .calls_by_name(tool)
        .filter_map(|it| it.span);
    spans.any(|span| {
        arrivals
            .iter()
            .any(|at| (span.start..span.end).contains(at))
    })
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
