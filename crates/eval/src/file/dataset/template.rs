//! A scenario with `{{column}}` in it.
//!
//! Cells are filled in after the scenario has been parsed, and only once, so nothing in a cell can
//! change the scenario's structure or be filled in again.

use dryturn_messages::{json_text, parse_json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::table::{Row, column_key};
use crate::file::spec::{self, CheckPlaces, ScenarioSpec, WithSettings};
use crate::file::yaml::Source;
use crate::{Place, Scenario};

/// The keys under which any JSON may stand, so that a cell keeps its type there.
const HOLDS_JSON: [&str; 10] = [
    "arguments",
    "with",
    "value",
    "equals",
    "returns",
    "returns_each",
    "data",
    "result",
    "metadata",
    "allowed",
];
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
        let mut columns: Vec<_> = placeholders(&written.to_string())
            .map(|(_, column, _)| column_key(column))
            .collect();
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
        fill(&mut filled, row, Spot::default())?;
        add_columns(
            &mut filled,
            row,
            self.columns.iter().any(|column| column == "expected"),
        );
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

/// Where in a scenario a value stands.
#[derive(Clone, Copy, Default)]
struct Spot<'a> {
    key: &'a str,
    holds_json: bool,
    is_pattern: bool,
}

/// Each `{{column}}` or `{{column|json}}`: where it is, the column, and whether to read it as JSON.
fn placeholders(text: &str) -> impl Iterator<Item = (std::ops::Range<usize>, &str, bool)> {
    text.match_indices("}}").filter_map(|(end, _)| {
        let start = text[..end]
            .rfind(['{', '}'])
            .filter(|&inner| text[..=inner].ends_with("{{"))?
            - 1;
        let inside = text[start + 2..end].trim();
        let (column, as_json) = inside
            .strip_suffix("json")
            .and_then(|rest| rest.trim_end().strip_suffix('|'))
            .map_or((inside, false), |column| (column.trim(), true));
        (!column.is_empty() && !column.contains('"')).then_some((start..end + 2, column, as_json))
    })
}

fn fill(value: &mut Value, row: &Row, spot: Spot<'_>) -> Result<(), String> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| fill(item, row, spot)),
        Value::Object(fields) => fields.iter_mut().try_for_each(|(key, field)| {
            let is_pattern = (spot.is_pattern
                || ["expect", "always", "human"].contains(&key.as_str()))
                && !["with", "result"].contains(&key.as_str());
            // Under a key that holds JSON the names are the user's, and mean nothing here.
            let own = if spot.holds_json && key != "$regex" {
                ""
            } else {
                key
            };
            fill(
                field,
                row,
                Spot {
                    key: own,
                    holds_json: spot.holds_json || HOLDS_JSON.contains(&key.as_str()),
                    is_pattern,
                },
            )
        }),
        Value::String(text) if text.contains("{{") => {
            filled(text, row, spot).map(|filled| *value = filled)
        }
        _ => Ok(()),
    }
}

fn filled(text: &str, row: &Row, spot: Spot<'_>) -> Result<Value, String> {
    let (mut result, mut from) = (String::new(), 0);
    for (range, column, as_json) in placeholders(text) {
        let cell = row
            .get(&column_key(column))
            .filter(|cell| spot.holds_json || !cell.is_null())
            .ok_or_else(|| format!("it has no `{column}`"))?;
        let cell = match cell {
            Value::String(json) if as_json => {
                &parse_json(json).map_err(|cause| format!("`{column}` is not JSON: {cause}"))?
            }
            cell => cell,
        };
        let is_whole = range.len() == text.len();
        if is_whole && (spot.holds_json || cell.is_array()) {
            let may_be_an_operator = spot.is_pattern
                && spot.holds_json
                && (cell == "$any"
                    || cell == "$absent"
                    || (!cell.is_string() && cell.to_string().contains("\"$")));
            return Ok(if may_be_an_operator {
                json!({"$literal": cell})
            } else {
                cell.clone()
            });
        }
        result += &text[from..range.start];
        result += &match spot.key {
            "query" | "sql" => json_text(cell).replace('\'', "''"),
            "regex" | "final_matches" | "$regex" if !is_whole => regex::escape(&json_text(cell)),
            _ => json_text(cell).into_owned(),
        };
        from = range.end;
    }
    Ok((result + &text[from..]).into())
}

/// Lets a row speak for itself, as those of a Tribunal dataset do.
fn add_columns(scenario: &mut Value, row: &Row, expected_is_data: bool) {
    let cell = |name: &str| row.get(name).filter(|cell| !cell.is_null());
    let runs_an_agent = scenario["transcript"].is_null();
    for key in STAND_INS
        .into_iter()
        .filter(|key| runs_an_agent || *key != "input")
    {
        if let Some(cell) = cell(key).filter(|_| scenario[key].is_null()) {
            scenario[key] = if key == "expected_output" {
                json_text(cell).into()
            } else {
                cell.clone()
            };
        }
    }
    if runs_an_agent && scenario["script"].is_null() && scenario["mode"].is_null() {
        match cell("actual_output") {
            Some(recorded) => scenario["script"] = json!([{"text": json_text(recorded)}]),
            None if row.contains_key("expected") && !expected_is_data => {
                scenario["mode"] = "real".into()
            }
            None => {}
        }
    }
    let own: Vec<Value> = match cell("expected").filter(|_| !expected_is_data) {
        Some(Value::Object(checks)) => checks
            .iter()
            .map(|(name, argument)| json!({name: argument}))
            .collect(),
        Some(Value::Array(checks)) => checks.clone(),
        _ => return,
    };
    // They go last, so that the scenario's own checks keep their positions.
    scenario["expect"] = scenario["expect"]
        .as_array()
        .into_iter()
        .flatten()
        .cloned()
        .chain(own)
        .collect();
}
