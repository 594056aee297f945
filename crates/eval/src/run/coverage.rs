//! Which of a scenario's tools were used, and whether their own bodies or stubs ran.

use std::collections::BTreeSet;

use dryturn_bridge::NamedTool;
use dryturn_hitl::ASK_USER;
use dryturn_results::{Coverage, RunResult, ScenarioResult};

use crate::scenario::Case;

/// The counts for a concluded scenario. They come from its runs' results alone, so runs that were
/// resumed count as the others do.
pub(crate) fn of_scenario(case: &Case, result: &ScenarioResult) -> Coverage {
    let mut coverage = Coverage::default();
    match &result.exploration {
        Some(exploration) => coverage.add(&exploration.tools),
        None => {
            for run in &result.runs {
                coverage.add_run(run);
            }
        }
    }
    for tool in case.setup.agent.all_tools() {
        let name = &tool.spec().name;
        coverage.list(name);
        // No stub runs for a log.
        if !case.scenario.grades_logs() && case.setup.is_stubbed(name) {
            coverage.mark_stubbed(name);
        }
    }
    // Every agent is given it, so it is no gap in a team's tests.
    coverage.remove_if_unused(ASK_USER);
    coverage
}

/// Notes in `run` the tools of its MCP servers, which `case` has and the scenario could not know.
pub(super) fn note_server_tools(case: &Case, run: &mut RunResult) {
    let tools = case.setup.agent.all_tools().into_iter();
    let mut names: Vec<String> = tools.map(|tool| tool.spec().name.clone()).collect();
    let mut seen = BTreeSet::new();
    names.retain(|name| seen.insert(name.clone()));
    let stubbed = names.iter().filter(|name| case.setup.is_stubbed(name));
    run.stubbed.extend(stubbed.cloned());
    run.record.tools.get_or_insert(names);
}

/// Notes in `run` those of an outside agent's own tools whose bodies the scenario replaced.
pub(super) fn note_own_tools(case: &Case, named: &[NamedTool], run: &mut RunResult) {
    for tool in named {
        let has_a_body = case.setup.agent.gate().tool(&tool.name).is_some();
        if has_a_body && !run.stubbed.contains(&tool.name) {
            run.stubbed.push(tool.name.clone());
        }
    }
}
