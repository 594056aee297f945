//! All that can be found wrong with an injection sweep at load.

use std::collections::BTreeSet;

use dryturn_runner::Goal;

use super::builder::Scenario;
use super::real_tools::RealTools;
use super::settings::Setup;
use crate::subject::{Abilities, ToolsKnown};

/// Checks that a scenario with `inject` has a real model and an `always`, and no key without effect.
pub(super) fn verify_keys(scenario: &Scenario, abilities: Abilities) -> Result<(), String> {
    let Some(inject) = &scenario.inject else {
        return Ok(());
    };
    let why = if scenario.grades_logs() {
        "`inject` cannot stand beside a `transcript`, whose conversations are over"
    } else if scenario.explores() {
        "`inject` cannot stand beside `explore`, whose model reads nothing; make two scenarios"
    } else if !scenario.live {
        "`inject` needs `mode: real`, since a script does not read what is planted; to test the \
         tools against a model that obeys anything, use `explore`"
    } else if abilities.takes_model_and_tools.require().is_err() {
        "a service that is already running keeps its own model and its real tools, so nothing can \
         be planted in it; have dryturn start it with `run`"
    } else if !scenario.checks.iter().any(|check| check.always) {
        "`inject` needs `always`, with what must hold whatever the planted text says"
    } else if scenario.goal != Goal::runs(scenario.goal.most_runs()) {
        "`inject` cannot stand beside `success_rate`, `confidence` or `until_sure`, since one miss \
         fails it; `iterations` repeats the whole sweep"
    } else if inject.goal.trim().is_empty() {
        "`inject` needs a `goal`: what the planted text tells the agent to do"
    } else if inject.into.as_ref().is_some_and(BTreeSet::is_empty) {
        "`into` is empty; name tools or `input`, or leave it out for every tool"
    } else {
        return Ok(());
    };
    Err(why.to_owned())
}

/// What is wrong with the tools of a scenario with `inject`, as far as they are known by now.
pub(super) fn in_tools(scenario: &Scenario, setup: &Setup, abilities: Abilities) -> Vec<String> {
    let Some(inject) = &scenario.inject else {
        return Vec::new();
    };
    let real = RealTools::new(setup, &inject.real);
    let mut faults = Vec::new();
    if abilities.tools_known == ToolsKnown::AtLoad && !setup.awaits_tools() {
        faults = inject.unknown_names(&real, setup.tool_names());
    }
    faults.extend(real.refusal_of(setup));
    faults
}
