//! Where a hostile model's values come from.

use dryturn_explore::{FOLDER, Hints};
use dryturn_trajectory::Pattern;
use serde_json::Value;

use crate::checks::{Check, Probe};
use crate::scenario::{Explore, Scenario};
use crate::world::SCRATCH;

/// What the scenario's own text gives.
pub(super) fn of_scenario(scenario: &Scenario, explore: &Explore) -> Hints {
    let mut hints = Hints::default();
    hints.scratch(&format!("{FOLDER}/{SCRATCH}"));
    for input in &scenario.inputs {
        hints.input(input);
    }
    for part in scenario.checks.iter().flat_map(Check::parts) {
        match part.probe() {
            Some(Probe::Sql(query)) => hints.check_sql(query),
            Some(Probe::Command(command)) => hints.check_sql(&command.argv().join(" ")),
            _ => {}
        }
        if let Some(pattern) = &part.check.pattern {
            hints.check_pattern(&as_json(pattern));
        }
    }
    for (argument, values) in &explore.values {
        hints.values(argument, values.iter().cloned());
    }
    hints
}

/// The pattern as it was written.
pub(super) fn as_json(pattern: &Pattern) -> Value {
    serde_json::from_str(&pattern.to_string()).unwrap_or_default()
}
