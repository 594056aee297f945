//! A scenario with `{{column}}` in it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::cells::{ANSWER, CHECKS, Cell, Cells, STAND_INS};
use super::slot::Slot;
use super::unfilled::Unfilled;
use crate::file::spec::{self, CheckPlaces, ScenarioSpec, WithSettings, scenario_shape};
use crate::file::yaml::{Shape, Source};
use crate::{Place, Scenario};

pub(crate) struct Template {
    written: Value,
    slots: Vec<Slot>,
    pub(super) place: Place,
    checks: CheckPlaces,
    source: Source,
    /// The columns that a row must have.
    pub(super) columns: Vec<String>,
    /// The keys that the scenario lacks and a row may give.
    open_keys: Vec<(&'static str, Shape)>,
    shape_of_checks: Shape,
    shape_of_a_check: Shape,
}

impl Template {
    pub(crate) fn new(
        unfilled: Unfilled,
        place: Place,
        checks: CheckPlaces,
        source: &Source,
    ) -> Self {
        let Unfilled { written, slots, .. } = unfilled;
        let named = slots.iter().flat_map(|slot| &slot.placeholders);
        let mut columns: Vec<_> = named.map(|it| it.column.clone()).collect();
        if written["input"].is_null() && runs_an_agent(&written) && !may_simulate_a_user(&written) {
            columns.push("input".to_owned());
        }
        // A column that a simulated user's `goal` reads must not also be sent to the agent.
        let input_is_data = may_simulate_a_user(&written) && columns.iter().any(|it| it == "input");
        let takes_input = runs_an_agent(&written) && !input_is_data;
        let shape = scenario_shape();
        let open_keys = STAND_INS
            .into_iter()
            .filter(|key| written[key].is_null() && (*key != "input" || takes_input))
            .map(|key| (key, shape.field(key)))
            .collect();
        Self {
            written,
            slots,
            checks,
            columns,
            open_keys,
            shape_of_checks: shape.field("expect"),
            shape_of_a_check: shape.field("expect").item(),
            source: source.standing_in(&place),
            place,
        }
    }

    /// The scenario that it makes of `row`.
    pub(super) fn filled(&self, row: Cells<'_>) -> Result<Scenario, String> {
        let mut filled = self.written.clone();
        for slot in &self.slots {
            slot.fill(&mut filled, row)?;
        }
        if let Some(keys) = filled.as_object_mut() {
            keys.remove("dataset");
        }
        self.add_keys(&mut filled, row);
        // A column that the scenario reads as `{{expected}}` is data, and otherwise the row's own checks.
        let expected_is_data = self.columns.iter().any(|column| column == CHECKS);
        let own_checks = row.get(CHECKS).filter(|_| !expected_is_data);
        choose_replies(&mut filled, row, own_checks.is_some());
        if let Some(cell) = own_checks {
            self.add_checks(&mut filled, cell)?;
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

    /// Gives the scenario the keys that it lacks and the row has.
    fn add_keys(&self, scenario: &mut Value, row: Cells<'_>) {
        for (key, shape) in &self.open_keys {
            let Some(cell) = row.get(key) else { continue };
            // A user may send an empty message, but a blank reference is none, and a simulated
            // user begins by itself.
            let may_be_blank = *key == "input" && !may_simulate_a_user(scenario);
            if cell.value.is_null() || (cell.is_blank() && !may_be_blank) {
                continue;
            }
            scenario[key] = if *key == "expected_output" {
                cell.text().into()
            } else {
                cell.written_at(shape)
            };
        }
    }

    /// Adds the checks in the row's `expected` last, so that the scenario's own keep their positions.
    fn add_checks(&self, scenario: &mut Value, cell: Cell<'_>) -> Result<(), String> {
        let no_checks = || {
            "`expected` holds no checks, such as {\"contains\": [\"Paris\"]}; \
             to use the column as data, write `{{expected}}` in a check"
                .to_owned()
        };
        if cell.is_blank() {
            let has_checks = !scenario["expect"].is_null() || !scenario["always"].is_null();
            return if has_checks { Ok(()) } else { Err(no_checks()) };
        }
        let cell = cell.parsed().map_err(|_| no_checks())?;
        let own: Vec<Value> = if cell.value.is_array() {
            let list = cell.written_at(&self.shape_of_checks);
            Vec::deserialize(list).map_err(|_| no_checks())?
        } else if let Value::Object(checks) = cell.written_at(&self.shape_of_a_check) {
            let entries = checks.into_iter();
            entries.map(|entry| Value::from_iter([entry])).collect()
        } else {
            return Err(no_checks());
        };
        match &mut scenario["expect"] {
            Value::Array(checks) => checks.extend(own),
            absent => *absent = own.into(),
        }
        Ok(())
    }
}

fn runs_an_agent(scenario: &Value) -> bool {
    scenario["transcript"].is_null()
}

/// Such a user can write the first message itself.
fn may_simulate_a_user(scenario: &Value) -> bool {
    !scenario["user"].is_null() && scenario["user"]["rules"].is_null()
}

/// Where the scenario does not say who replies, the row's recorded answer does, or else a real
/// model if the row has its own checks. Datasets of the eval tool Tribunal rely on this.
fn choose_replies(scenario: &mut Value, row: Cells<'_>, has_own_checks: bool) {
    if !runs_an_agent(scenario) || !scenario["script"].is_null() || !scenario["mode"].is_null() {
        return;
    }
    if let Some(recorded) = row.get(ANSWER).filter(|cell| !cell.value.is_null()) {
        scenario["script"] = json!([{"text": recorded.text()}]);
    } else if has_own_checks {
        scenario["mode"] = "real".into();
    }
}
