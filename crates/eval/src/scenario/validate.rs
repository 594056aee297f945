//! All that can be found wrong with a scenario before it runs.

use std::collections::BTreeSet;

use dryturn_results::{LoadError, LoadErrors, Place};
use dryturn_text::no_such;
use dryturn_trajectory::CallStatus;

use super::builder::Scenario;
use super::crash::Crash;
use super::settings::Setup;
use super::{explore_errors, fault_errors, inject_errors};
use crate::checks::{Check, Needs, Probe};
use crate::subject::{Abilities, Log, ToolsKnown};
use crate::user::Human;

/// Checks that `scenario` can run under `setup`.
pub(super) fn scenario(scenario: &Scenario, setup: &Setup) -> Result<(), LoadErrors> {
    let abilities = abilities(scenario, setup);
    let place = &scenario.place;
    // What names a tool is checked again in each run, once its servers have listed theirs.
    let keys = inject_errors::verify_keys(scenario, abilities)
        .and_then(|()| explore_errors::verify_keys(scenario, abilities));
    let mut errors = if let Err(why) = keys {
        vec![place.error(why)]
    } else if setup.awaits_tools() {
        Vec::new()
    } else if abilities.is_outside {
        settings_without_effect(setup)
    } else if abilities.runs_tools {
        setup.bodiless_tools()
    } else {
        Vec::new()
    };
    if !errors.is_empty() {
        return Err(LoadErrors(errors));
    }
    for need in unmet_needs(scenario, abilities) {
        errors.push(place.error(format!("a scenario needs {need}")));
    }
    if let Err(why) = setup.agent.verify() {
        errors.push(place.error(why));
    }
    if let Err(why) = setup.agent.turn_budget().verify() {
        errors.push(place.error(why));
    }
    if let Err(why) = scenario.script.verify() {
        errors.push(place.error(why));
    }
    if let Err(why) = scenario.goal.verify() {
        errors.push(place.error(why));
    }
    if let Err(why) = fits_subject(scenario, setup, abilities) {
        errors.push(place.error(why));
    }
    if let Some(user) = &scenario.user {
        if let Err(why) = abilities.converses.require() {
            errors.push(place.error(format!("`user` cannot take its turns here: {why}")));
        }
        errors.extend(user.errors(place, scenario.inputs.len()));
    }
    for part in scenario.checks.iter().flat_map(Check::parts) {
        let usable = part
            .verify(&setup.agent, &scenario.reference)
            .and_then(|()| can_be_shown(part.check, abilities))
            .and_then(|()| match abilities.tools_known {
                ToolsKnown::AtLoad => part.check.fits(&setup.agent),
                _ => Ok(()),
            });
        if let Err(why) = usable {
            errors.push(part.check.place.error(why));
        }
    }
    errors.extend(unusable_observers(scenario));
    errors.extend(commands_alike(scenario));
    errors.extend(explore_errors::errors(scenario, setup, abilities));
    if let Err(why) = fault_errors::verify_sweep(scenario, abilities) {
        errors.push(place.error(why));
    }
    errors.extend(fault_errors::in_lists(scenario, setup));
    for why in inject_errors::in_tools(scenario, setup, abilities) {
        errors.push(place.error(why));
    }
    if let Some((place, name)) = &scenario.fixture
        && setup.fixture(name).is_none()
    {
        errors.push(place.error(no_such(
            "fixture",
            name,
            setup.fixture_names().iter().copied(),
        )));
    }
    if let Some((place, name)) = &scenario.fixture
        && setup.hides_a_rust_fixture(name)
    {
        errors.push(place.error(format!(
            "the suite has a fixture `{name}` in Rust, which one of that name in a file would \
             keep from running; rename one"
        )));
    }
    if abilities.tools_known == ToolsKnown::AtLoad && !setup.awaits_tools() {
        let tools = setup
            .agent
            .all_tools()
            .into_iter()
            .map(|tool| tool.spec().name.as_str());
        errors.extend(unknown_tools(scenario, tools));
    }
    if errors.is_empty() {
        Ok(())
    } else {
        Err(LoadErrors(errors))
    }
}

/// An error for each entry that describes a program's own tool with a setting that cannot reach it.
fn settings_without_effect(setup: &Setup) -> Vec<LoadError> {
    let mut errors = Vec::new();
    for (name, stub) in setup.stubs() {
        if setup.is_own_tool(name)
            && let Some(setting) = stub.setting_that_needs_a_body()
        {
            errors.push(stub.place.error(format!(
                "`{name}` has no body, so the agent runs its own, which `{setting}` cannot reach; \
                 take that out, or give it `returns`, `returns_each`, `fails`, `sql` or `run`"
            )));
        }
    }
    errors
}

/// The abilities of what `scenario` puts under test.
pub(super) fn abilities(scenario: &Scenario, setup: &Setup) -> Abilities {
    if scenario.grades_logs() {
        Log::ABILITIES
    } else {
        setup.subject().abilities()
    }
}

/// Each completes the sentence "a scenario needs …".
fn unmet_needs(scenario: &Scenario, abilities: Abilities) -> Vec<&'static str> {
    let mut needs = Vec::new();
    if scenario.name.trim().is_empty() {
        needs.push("a `name`");
    }
    if scenario.grades_logs() {
        let directs_an_agent = scenario.has_model()
            || !scenario.inputs.is_empty()
            || !scenario.human.is_empty()
            || scenario.goal.most_runs() != 1;
        if directs_an_agent {
            needs.push(
                "no `input`, `script`, `human`, `mode` or number of runs beside a `transcript`",
            );
        }
    } else if scenario.inputs.is_empty() && !scenario.simulates_a_user() {
        needs.push("an `input`");
    }
    if abilities.needs_a_model && !scenario.has_model() {
        needs.push("a `script`, a `transcript` or `mode: real`");
    }
    if scenario.crash.is_some() && (scenario.live || scenario.grades_logs()) {
        needs.push("a `script`, and no `mode: real`, in order to crash");
    }
    if scenario.checks.is_empty() {
        needs.push("at least one check in `expect`");
    }
    needs
}

/// Checks that the subject can do all that `scenario` asks of it.
fn fits_subject(scenario: &Scenario, setup: &Setup, abilities: Abilities) -> Result<(), String> {
    let own = &scenario.settings;
    if own.instructions.is_some() || own.max_steps.is_some() {
        abilities.takes_loop_settings.require()?;
    }
    if scenario
        .policy
        .as_ref()
        .is_some_and(|it| !it.decides_nothing())
    {
        abilities.pauses.require()?;
    }
    if scenario.grades_logs() {
        if own.budget.is_some() {
            require_the_loop("a `budget`", abilities)?;
        }
        if !own.mcp.is_empty() {
            return Err("a `transcript` runs no tools, so `mcp` can take no effect".to_owned());
        }
        return match own.subject {
            Some(_) => Err("a scenario has an `agent` or a `transcript`, not both".to_owned()),
            None => Ok(()),
        };
    }
    if setup.sets_a_budget() {
        require_the_loop("a `budget`", abilities)?;
    }
    for (_, entry) in &scenario.human {
        if matches!(entry, Human::RaiseBudget(_) | Human::Resume) {
            require_the_loop("`raise_budget` and `resume`", abilities)?;
        }
    }
    if setup.agent.has_sub_agents() && setup.stubs().any(|(_, stub)| stub.route.is_some()) {
        let why = "a `route` cannot be served to an agent that has sub-agents; stub the tool that calls it";
        return Err(why.to_owned());
    }
    if scenario.inputs.len() > 1 {
        abilities.converses.require()?;
    }
    if !scenario.human.is_empty() {
        abilities.pauses.require()?;
    }
    let sets_tools = setup.stubs().next().is_some() || !setup.mcp_servers().is_empty();
    if sets_tools || scenario.has_model() || scenario.crash.is_some() {
        abilities.takes_model_and_tools.require()?;
    }
    if scenario
        .human
        .iter()
        .any(|(_, entry)| matches!(entry, Human::Wait(_)))
    {
        abilities.follows_the_clock.require()?;
    }
    setup.subject().verify()
}

fn require_the_loop(what: &str, abilities: Abilities) -> Result<(), String> {
    let is_the_loop = abilities.takes_loop_settings.require();
    is_the_loop.map_err(|_| format!("only the built-in loop takes {what}"))
}

/// Checks that the subject could ever show what `check` needs. How much of its calls a run shows is
/// known only from its record.
fn can_be_shown(check: &Check, abilities: Abilities) -> Result<(), String> {
    match &check.needs {
        Needs::Observation(probe) if matches!(**probe, Probe::Sql(_)) => {
            abilities.shows_a_database.require()
        }
        Needs::Executions(_)
        | Needs::Claims
        | Needs::Sources(_)
        | Needs::Requests
        | Needs::Reviews
        | Needs::Path
        | Needs::Usage => abilities.shows_calls.require(),
        Needs::Budget(_) => require_the_loop("`over_budget`", abilities),
        _ => Ok(()),
    }
}

/// An error for each `observe` check that could not see what its function is meant to.
fn unusable_observers(scenario: &Scenario) -> Vec<LoadError> {
    let mut earlier = Vec::new();
    let mut errors = Vec::new();
    for part in scenario.checks.iter().flat_map(Check::parts) {
        let Some(Probe::Function(observer)) = part.probe() else {
            continue;
        };
        let place = &part.check.place;
        if scenario.grades_logs()
            && let Err(why) = Log::ABILITIES.shows_a_database.require()
        {
            errors.push(place.error(why));
        } else if earlier.iter().any(|&other| observer.clashes_with(other)) {
            errors.push(place.error(format!(
                "another `observe` check is named {:?}; give each a name of its own",
                observer.name
            )));
        }
        earlier.push(observer);
    }
    errors
}

/// An error for each `command` check that would take another's verdict, since a record knows a
/// command by its argv alone.
fn commands_alike(scenario: &Scenario) -> Vec<LoadError> {
    let mut earlier = Vec::new();
    let mut errors = Vec::new();
    for part in scenario.checks.iter().flat_map(Check::parts) {
        let Some(Probe::Command(command)) = part.probe() else {
            continue;
        };
        if earlier.iter().any(|&it| command.differs_only_in_folder(it)) {
            errors.push(part.check.place.error(format!(
                "another check runs {command} in another folder; give each an argv of its own"
            )));
        }
        earlier.push(command);
    }
    errors
}

/// Where `scenario` names a tool that is not among `tools`. A check on it could only pass by accident.
pub(crate) fn unknown_tools<'a>(
    scenario: &Scenario,
    tools: impl Iterator<Item = &'a str> + Clone,
) -> Vec<LoadError> {
    let is_unknown = |name: &str| !tools.clone().any(|tool| tool == name);
    let mut errors = Vec::new();
    // A script may call a tool that does not exist, to see what follows, if a check says so.
    let mut unknown_on_purpose = Vec::new();
    for name in scripted_tools(scenario)
        .into_iter()
        .filter(|name| is_unknown(name))
    {
        if scenario
            .checks
            .iter()
            .any(|check| check.expects(name, CallStatus::Invalid))
        {
            unknown_on_purpose.push(name);
        } else {
            errors.push(scenario.place.error(format!(
                "the script calls a tool that cannot run, and `tool_requested` does not expect \
                 that: {}",
                no_such("tool", name, tools.clone())
            )));
        }
    }
    for (place, name) in named_tools(scenario) {
        if is_unknown(name) && !unknown_on_purpose.contains(&name) {
            errors.push(place.error(no_such("tool", name, tools.clone())));
        }
    }
    errors
}

/// The tools that its script calls, if that is played.
fn scripted_tools(scenario: &Scenario) -> BTreeSet<&str> {
    if scenario.live {
        return BTreeSet::new();
    }
    let calls = scenario
        .script
        .replies()
        .iter()
        .flat_map(|reply| &reply.calls);
    calls.map(|call| call.name.as_str()).collect()
}

/// The tools that its decisions, checks and crash name, each with its place.
fn named_tools(scenario: &Scenario) -> impl Iterator<Item = (&Place, &str)> {
    let decided = scenario
        .human
        .iter()
        .filter_map(|(place, entry)| match entry {
            Human::Respond(response) => Some((place, response.tool())),
            Human::Wait(_) | Human::RaiseBudget(_) | Human::Resume => None,
        });
    let checked = scenario
        .checks
        .iter()
        .flat_map(|check| check.tools.iter().map(|tool| (&check.place, tool.as_str())));
    let crashed = scenario
        .crash
        .iter()
        .filter_map(Crash::tool)
        .map(|tool| (&scenario.place, tool));
    decided.chain(checked).chain(crashed)
}
