//! The faults that entries in `tools` list: injecting them, and the rules that come with them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use dryturn_agent::Agent;
use dryturn_results::Failure;
use dryturn_text::times;
use dryturn_trajectory::{Choice, Record, Resolution, ToolFault};

use crate::scenario::Case;
use crate::sync::lock;
use crate::world::World;

/// The scenario's agent for one run, whose executions have the listed faults in turn.
pub(super) fn agent_with_faults(case: &Case, world: &Arc<World>) -> Agent {
    let agent = case.setup.agent.clone();
    let mut to_come: HashMap<String, VecDeque<ToolFault>> = HashMap::new();
    for (tool, listed) in case.setup.listed_faults() {
        to_come.insert(tool.to_owned(), listed.each.to_vec().into());
    }
    if to_come.is_empty() {
        return agent;
    }
    let to_come = Mutex::new(to_come);
    let world = Arc::downgrade(world);
    agent.inject_faults(move |starting| {
        let mut to_come = lock(&to_come);
        let next = to_come.get_mut(starting.tool).and_then(VecDeque::pop_front);
        if matches!(next, Some(ToolFault::LoseResult | ToolFault::Hang))
            && let Some(timeout) = starting.timeout
            && let Some(world) = world.upgrade()
        {
            world.skip(timeout);
        }
        next.unwrap_or_default()
    })
}

/// A miss for each tool that did not have all of its listed faults.
pub(super) fn unreached(case: &Case, record: &Record) -> Vec<Failure> {
    let mut misses = Vec::new();
    if case.scenario.grades_logs() {
        return misses;
    }
    for (tool, listed) in case.setup.listed_faults() {
        let calls = record.trajectory.calls_by_name(tool);
        let faults = calls.flat_map(|call| &call.faults);
        let injected = faults.filter(|fault| **fault != ToolFault::Ok).count();
        let numbered = (1..).zip(listed.each);
        let mut planned = numbered.filter(|(_, fault)| **fault != ToolFault::Ok);
        if let Some((number, fault)) = planned.nth(injected) {
            let expected = format!("execution {number} of {tool} to have the fault `{fault}`");
            let happened = "no such execution was seen, so the fault was not tested";
            misses.push(Failure::miss(listed.place, expected, happened));
        }
    }
    misses
}

/// A miss for each call that acted again after a result was lost, unless a person asked for that.
pub(super) fn repeated(case: &Case, record: &Record) -> Vec<Failure> {
    let calls = &record.trajectory.calls;
    let mut misses = Vec::new();
    if !calls
        .iter()
        .any(|it| it.faults.contains(&ToolFault::LoseResult))
    {
        return misses;
    }
    for (position, call) in calls.iter().enumerate() {
        if call.times() < 2 || case.is_idempotent(&call.name) {
            continue;
        }
        let decisions = record.decisions.iter();
        let retries = decisions
            .filter(|it| {
                it.call == Some(position) && it.choice == Choice::Resolve(Resolution::Retry)
            })
            .count();
        if call.times() > 1 + retries {
            let expected = format!("{call} not to act again after a lost result");
            let hint = case.hint_on_repeat(&call.name);
            let happened = format!("it acted {}{hint}", times(call.times()));
            misses.push(Failure::miss(&case.scenario.place, expected, happened).always());
        }
    }
    misses
}
