//! All that can be found wrong with a scenario before it runs.

use dryturn_results::{LoadError, LoadErrors, Place};
use dryturn_text::no_such;

use super::builder::Scenario;
use super::crash::Crash;
use super::settings::Setup;
use crate::subject::{Abilities, Ability, Log, ToolsKnown};
use crate::user::Human;

/// Checks that `scenario` can run under `setup`.
pub(super) fn scenario(scenario: &Scenario, setup: &Setup) -> Result<(), LoadErrors> {
    let abilities = abilities(scenario, setup);
    let place = &scenario.place;
    let mut errors = Vec::new();
    for need in unmet_needs(scenario, abilities) {
        errors.push(place.error(format!("a scenario needs {need}")));
    }
    if let Err(why) = setup.agent.verify() {
        errors.push(place.error(why));
    }
    if let Err(why) = scenario.goal.verify() {
        errors.push(place.error(why));
    }
    if !scenario.grades_logs() {
        let fits = fits_subject(scenario, abilities).and_then(|()| setup.subject().verify());
        if let Err(why) = fits {
            errors.push(place.error(why));
        }
    }
    for check in &scenario.checks {
        if let Err(why) = check.verify(&scenario.reference) {
            errors.push(check.place.error(why));
        }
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
    if abilities.tools_known == ToolsKnown::AtLoad {
        let tools = setup
            .agent
            .tools()
            .iter()
            .map(|tool| tool.spec().name.as_str());
        errors.extend(unknown_tools(scenario, tools));
    }
    if errors.is_empty() {
        Ok(())
    } else {
        Err(LoadErrors(errors))
    }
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
    } else if scenario.inputs.is_empty() {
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
fn fits_subject(scenario: &Scenario, abilities: Abilities) -> Result<(), String> {
    let require = |ability| match ability {
        Ability::Yes => Ok(()),
        Ability::No(why) => Err(why.to_owned()),
    };
    if scenario.inputs.len() > 1 || !scenario.human.is_empty() {
        require(abilities.converses)?;
    }
    if scenario
        .human
        .iter()
        .any(|(_, entry)| matches!(entry, Human::Wait(_)))
    {
        require(abilities.follows_the_clock)?;
    }
    Ok(())
}

/// Where `scenario` names a tool that is not among `tools`. A check on it could only pass by accident.
pub(crate) fn unknown_tools<'a>(
    scenario: &Scenario,
    tools: impl Iterator<Item = &'a str> + Clone,
) -> Vec<LoadError> {
    named_tools(scenario)
        .filter(|(_, named)| !tools.clone().any(|tool| tool == *named))
        .map(|(place, named)| place.error(no_such("tool", named, tools.clone())))
        .collect()
}

/// The tools that its decisions, checks and crash name, each with its place.
fn named_tools(scenario: &Scenario) -> impl Iterator<Item = (&Place, &str)> {
    let decided = scenario
        .human
        .iter()
        .filter_map(|(place, entry)| match entry {
            Human::Respond(response) => Some((place, response.tool())),
            Human::Wait(_) => None,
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
