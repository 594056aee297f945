//! All that can be found wrong with a scenario's faults at load.

use dryturn_results::LoadError;

use super::builder::Scenario;
use super::settings::Setup;
use crate::subject::Abilities;

/// Checks that a scenario's sweep, if it has one, could take effect.
pub(super) fn verify_sweep(scenario: &Scenario, abilities: Abilities) -> Result<(), String> {
    if scenario.faults.is_none() {
        return Ok(());
    }
    let what = if scenario.explores() {
        "`explore`; use `explore: {with: [faults]}`"
    } else if scenario.grades_logs() {
        "a `transcript`, whose conversations are over"
    } else if scenario.inject.is_some() {
        "`inject`; make two scenarios"
    } else if scenario.crashes_once() {
        "a single `crash`, which leaves it no clean run; use `crash: sweep`, and both sweeps run"
    } else {
        return abilities.takes_model_and_tools.require();
    };
    Err(format!("`faults: sweep` cannot stand beside {what}"))
}

/// An error for each list of faults that could take no effect in `scenario`.
pub(super) fn in_lists(scenario: &Scenario, setup: &Setup) -> Vec<LoadError> {
    let mut errors = Vec::new();
    for (tool, listed) in setup.listed_faults() {
        let mut own_entries = scenario.settings.stubs.iter();
        let is_own = own_entries.any(|(name, stub)| name == tool && stub.faults.is_some());
        if scenario.explores() {
            errors.push(listed.place.error(format!(
                "`explore` cannot stand beside the `faults` of `{tool}`, since its calls come in no \
                 known order; use `explore: {{with: [faults]}}`"
            )));
        } else if scenario.grades_logs() && is_own {
            let why = "a `transcript` runs no tools, so `faults` can take no effect";
            errors.push(listed.place.error(why));
        }
    }
    errors
}
