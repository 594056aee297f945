//! Standing rules on the entries in `tools` that are about an outside agent's own tools.

use std::collections::BTreeSet;

use dryturn_bridge::STUB_REMOVES_GATE;
use dryturn_hitl::ASK_USER;
use dryturn_results::Failure;
use dryturn_text::no_such;
use dryturn_trajectory::Call;

use super::acted::Acted;
use crate::scenario::Case;
use crate::user::Human;

/// An error for each entry that could take no effect, because the program never showed that it has
/// such a tool. A tool may be named at any time, so this is known only once the run is over.
pub(super) fn entries_without_a_tool(case: &Case, acted: &Acted) -> Vec<Failure> {
    let mut entries = BTreeSet::new();
    let mut errors = Vec::new();
    for (tool, stub) in case.setup.stubs().rev() {
        if entries.insert(tool)
            && let Some(why) = why_without_effect(case, acted, tool)
        {
            let why = format!("the entry for `{tool}` can take no effect: {why}");
            errors.push(Failure::error(&stub.place, why).always());
        }
    }
    errors
}

fn why_without_effect(case: &Case, acted: &Acted, tool: &str) -> Option<String> {
    let is_own = case.setup.is_own_tool(tool);
    let Some(named) = &acted.findings.named else {
        let why = "it needs a body (`returns`, `returns_each`, `fails`, `sql` or `run`), since \
                   the agent does not report its own tools at DRYTURN_REPORT_URL";
        return is_own.then(|| why.to_owned());
    };
    let names = named.iter().map(|named| named.name.as_str());
    if case.routes.has(tool) {
        let why = "the agent reports a tool of that name, whose body it replaces, so that nothing \
                   reaches its `route`; give the entry another name";
        let is_named = names.clone().any(|name| name == tool);
        return is_named.then(|| why.to_owned());
    }
    if tool == ASK_USER || names.clone().any(|name| name == tool) {
        return None;
    }
    // A program that reports some tools may call others at the tool endpoint.
    let was_offered = acted.findings.offered.iter().any(|name| name == tool);
    let mut calls = acted.record.trajectory.calls_by_name(tool);
    if !is_own && (was_offered || calls.any(|call| call.unasked || call.may_have_started())) {
        return None;
    }
    Some(format!(
        "among those that the agent reports, {}",
        no_such("tool", tool, names)
    ))
}

/// Adds the likely cause to each miss of a decision that went unused while a stub of its tool ran.
pub(super) fn explain_removed_gate(case: &Case, acted: &Acted, failures: &mut [Failure]) {
    let Some(named) = &acted.findings.named else {
        return;
    };
    for (place, entry) in &case.scenario.human {
        let Human::Respond(response) = entry else {
            continue;
        };
        let tool = response.tool();
        let is_stubbed = case.setup.agent.gate().tool(tool).is_some()
            && named.iter().any(|named| named.name == tool);
        let mut calls = acted.record.trajectory.calls_by_name(tool);
        if is_stubbed
            && calls.any(Call::may_have_started)
            && let Some(miss) = acted.unplayed.iter().find(|miss| miss.place == *place)
            && let Some(failure) = failures.iter_mut().find(|failure| *failure == miss)
        {
            failure.append(STUB_REMOVES_GATE);
        }
    }
}
