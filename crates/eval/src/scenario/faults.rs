//! The faults that a scenario asks for.

use std::collections::BTreeMap;

use dryturn_results::{LoadError, Place};
use dryturn_trajectory::ToolFault;

use super::builder::Scenario;
use super::settings::Setup;
use crate::subject::Abilities;

/// Which faults a scenario is swept with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Faults {
    /// `fail` and `lose_result` at each execution of a clean run, and 429, 500 and a dropped
    /// connection at each of its model requests. Each has a run of its own.
    Sweep,
    /// This point of a sweep only, numbered from 1.
    Point(usize),
}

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

/// The faults that an entry in `tools` lists, up to the last that is not `ok`.
pub(crate) struct ListedFaults<'a> {
    pub(crate) place: &'a Place,
    pub(crate) each: &'a [ToolFault],
}

impl Setup {
    /// The faults of each tool that has any, as the nearest layer lists them.
    pub(crate) fn listed_faults(&self) -> BTreeMap<&str, ListedFaults<'_>> {
        let mut listed = BTreeMap::new();
        for (tool, stub) in self.stubs() {
            let Some(faults) = &stub.faults else {
                continue;
            };
            if let Some(last) = faults.iter().rposition(|fault| *fault != ToolFault::Ok) {
                let faults = ListedFaults {
                    place: &stub.place,
                    each: &faults[..=last],
                };
                listed.insert(tool.as_str(), faults);
            } else {
                listed.remove(tool.as_str());
            }
        }
        listed
    }
}

/// An error for each list of faults that could take no effect in `scenario`.
pub(super) fn errors(scenario: &Scenario, setup: &Setup) -> Vec<LoadError> {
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
