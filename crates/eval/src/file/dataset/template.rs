//! A scenario with `{{column}}` in it.

use dryturn_messages::json_text;
use serde::Deserialize;
use serde_json::{Value, json};

use super::cells::Row;
use super::placeholders;
use crate::file::spec::{self, CheckPlaces, ScenarioSpec, WithSettings};
use crate::file::yaml::Source;
use crate::{Place, Scenario};

/// The columns that stand for the scenario's keys of the same name, where it has none.
const STAND_INS: [&str; 4] = ["input", "context", "expected_output", "metadata"];

pub(crate) struct Template {
    written: Value,
    pub(super) place: Place,
    checks: CheckPlaces,
    source: Source,
    /// The columns that a row must have.
    pub(super) columns: Vec<String>,
}

impl Template {
    pub(crate) fn new(
        mut written: Value,
        place: Place,
        checks: CheckPlaces,
        source: &Source,
    ) -> Self {
        if let Some(keys) = written.as_object_mut() {
            keys.remove("dataset");
        }
        let mut columns = placeholders::columns(&written);
        if written["input"].is_null() && written["transcript"].is_null() {
            columns.push("input".to_owned());
        }
        Self {
            written,
            checks,
            columns,
            source: source.standing_in(&place),
            place,
        }
    }

    /// The scenario that it makes of `row`.
    pub(super) fn filled(&self, row: &Row) -> Result<Scenario, String> {
        let mut filled = self.written.clone();
        placeholders::fill(&mut filled, row)?;
        add_keys(&mut filled, row);
        // A column that the scenario reads as `{{expected}}` is data, and otherwise the row's own checks.
        let expected_is_data = self.columns.iter().any(|column| column == "expected");
        let has_own_checks = row.contains_key("expected") && !expected_is_data;
        choose_replies(&mut filled, row, has_own_checks);
        if has_own_checks {
            add_checks(&mut filled, row);
        }
        let spec = WithSettings::<ScenarioSpec>::deserialize(&filled)
            .map_err(|cause| cause.to_string())?;
        let mut scenario = spec::compile_scenario(spec, self.place.clone(), &self.source)
            .map_err(|error| error.cause)?;
        scenario.row = Some(Box::new(filled));
        let mut expect = self.checks.expect.iter();
        let mut always = self.checks.always.iter();
        for check in &mut scenario.checks {
            let written_at = if check.always {
                always.next()
            } else {
                expect.next()
            };
            // The checks that a row adds stand at the scenario.
            check.place = written_at.unwrap_or(&self.place).clone();
        }
        Ok(scenario)
    }
}

fn cell<'r>(row: &'r Row, column: &str) -> Option<&'r Value> {
    row.get(column).filter(|cell| !cell.is_null())
}

fn runs_an_agent(scenario: &Value) -> bool {
    scenario["transcript"].is_null()
}

/// Gives the scenario the keys that it lacks and the row has.
fn add_keys(scenario: &mut Value, row: &Row) {
    for key in STAND_INS {
        if key == "input" && !runs_an_agent(scenario) {
            continue;
        }
        if scenario[key].is_null()
            && let Some(cell) = cell(row, key)
        {
            scenario[key] = if key == "expected_output" {
                json_text(cell).into()
            } else {
                cell.clone()
            };
        }
    }
}

/// Where the scenario does not say who replies, the row's recorded answer does, or else a real
/// model if the row has its own checks. Tribunal's datasets are written so.
fn choose_replies(scenario: &mut Value, row: &Row, has_own_checks: bool) {
    if !runs_an_agent(scenario) || !scenario["script"].is_null() || !scenario["mode"].is_null() {
        return;
    }
    if let Some(recorded) = cell(row, "actual_output") {
        scenario["script"] = json!([{"text": json_text(recorded)}]);
    } else if has_own_checks {
        scenario["mode"] = "real".into();
    }
}

/// Adds the checks in the row's `expected` last, so that the scenario's own keep their positions.
fn add_checks(scenario: &mut Value, row: &Row) {
    let own: Vec<Value> = match cell(row, "expected") {
        Some(Value::Object(checks)) => checks
            .iter()
            .map(|(name, argument)| json!({name: argument}))
            .collect(),
        Some(Value::Array(checks)) => checks.clone(),
        _ => return,
    };
    match &mut scenario["expect"] {
        Value::Array(checks) => checks.extend(own),
        absent => *absent = own.into(),
    }
}
