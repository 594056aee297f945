//! All that can be found wrong with an exploration before it runs.

use std::collections::BTreeSet;

use dryturn_results::LoadError;
use dryturn_runner::Goal;

use super::action::Action;
use super::builder::Scenario;
use super::explore::{Explore, argument_names};
use super::real_tools::RealTools;
use super::settings::Setup;
use crate::checks::{Check, Needs};
use crate::subject::{Abilities, ToolsKnown};

/// Checks that an explored scenario has an `always`, and no key that could take no effect.
pub(super) fn verify_keys(scenario: &Scenario, abilities: Abilities) -> Result<(), String> {
    let Some(explore) = &scenario.explore else {
        return Ok(());
    };
    if let Some(what) = key_without_effect(scenario) {
        return Err(format!("`explore` cannot stand beside {what}"));
    }
    if abilities.takes_model_and_tools.require().is_err() {
        let why = "a service that is already running keeps its own model and its real tools, so it \
                   cannot be explored; have dryturn start it with `run`";
        return Err(why.to_owned());
    }
    if scenario.checks.is_empty() {
        return Err("`explore` needs `always`, with what must hold after every call".to_owned());
    }
    explore.verify()
}

/// Completes the sentence "`explore` cannot stand beside …".
fn key_without_effect(scenario: &Scenario) -> Option<&'static str> {
    let own = &scenario.settings;
    let reference = &scenario.reference;
    if scenario.grades_logs() {
        Some("a `transcript`, whose conversations are over")
    } else if !scenario.script.replies().is_empty() {
        Some("a `script`, since it makes up the model's replies")
    } else if scenario.live || own.model.is_some() {
        Some("`mode: real` or `model`, since it takes the model's place")
    } else if scenario.checks.iter().any(|check| !check.always) {
        Some("`expect`; put what must hold after every call under `always`")
    } else if !scenario.human.is_empty() {
        Some("`human`, since its pauses come in no known order; use `on_review`")
    } else if scenario.user.is_some() {
        Some("`user`, since it gives no answers to react to; list the messages under `input`")
    } else if own.budget.is_some() {
        Some("`budget`, since its model spends nothing")
    } else if scenario.crash.is_some() {
        Some("`crash`; use `explore: {with: [crashes]}`")
    } else if scenario.goal != Goal::runs(1) {
        Some(
            "`iterations`, `success_rate`, `confidence` or `until_sure`, since one miss fails it; \
             use `explore: {runs: N}`",
        )
    } else if own.judge.is_some()
        || !reference.context.is_empty()
        || reference.expected_output.is_some()
    {
        Some("`judge`, `context` or `expected_output`, since it has no answer to judge")
    } else {
        None
    }
}

/// What is wrong with the checks of an explored scenario, and with the tools that are known by now.
pub(super) fn errors(scenario: &Scenario, setup: &Setup, abilities: Abilities) -> Vec<LoadError> {
    let Some(explore) = &scenario.explore else {
        return Vec::new();
    };
    let mut errors = Vec::new();
    for part in scenario.checks.iter().flat_map(Check::parts) {
        let check = part.check;
        if matches!(check.needs, Needs::Sources(_)) {
            errors.push(check.place.error(
                "a hostile model makes its values up, so `traces_to` would miss whatever the agent \
                 does; check what ran with `no_tool_called`, `sql`, `command` or `observe`",
            ));
        } else if check.fault.is_none() && !can_hold_after_each_call(check) {
            errors.push(check.place.error(
                "a hostile model has no answer, ending, cost or usual path to check; \
                 check the world with `sql`, `command` or `observe`, or the calls",
            ));
        }
    }
    let real = RealTools::new(setup, &explore.real);
    let names = setup.tool_names();
    let mut faults = Vec::new();
    if abilities.tools_known == ToolsKnown::AtLoad && !setup.awaits_tools() {
        if names.clone().next().is_none() {
            faults.push("there is no tool to explore".to_owned());
        }
        faults.extend(real.unknown(names.clone()));
        faults.extend(explore.unknown_tools(names));
        faults.extend(unknown_values(explore, setup));
    }
    faults.extend(real.refusal_of(setup));
    errors.extend(faults.into_iter().map(|why| scenario.place.error(why)));
    errors
}

fn can_hold_after_each_call(check: &Check) -> bool {
    match &check.needs {
        Needs::Turns | Needs::Usage | Needs::Budget(_) | Needs::Claims | Needs::Sources(_) => false,
        Needs::Observation(probe) => probe.looks_at_effects(),
        Needs::Executions(_)
        | Needs::Requests
        | Needs::Reviews
        | Needs::Path
        | Needs::ModelInput
        | Needs::Members
        | Needs::WholeRecord => true,
    }
}

fn unknown_values(explore: &Explore, setup: &Setup) -> Vec<String> {
    if explore.values.is_empty() {
        return Vec::new();
    }
    let mut arguments = BTreeSet::new();
    for tool in setup.agent.gate().tools() {
        let spec = tool.spec();
        let sql = setup.action_of(&spec.name).and_then(Action::sql);
        arguments.extend(argument_names(&spec.parameters, sql));
    }
    explore.unknown_values(&arguments)
}
