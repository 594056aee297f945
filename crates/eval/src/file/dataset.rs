//! One scenario for each row of a dataset.
//!
//! Cells are filled into the scenario after it has been parsed, and only once, so nothing in a cell
//! can change the scenario's structure or be filled in again.

use std::path::Path;

use dryturn_messages::{json_text, parse_json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::scenario::{self, ScenarioSpec};
use super::source::Source;
use super::table::{Row, column_key, read_rows};
use crate::{LoadError, Place, Scenario};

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

/// The scenarios that `template` makes of the rows in `file`. `checks` are the places of the entries
/// of its `expect` and of its `always`.
pub(super) fn expand(
    mut template: Value,
    file: &Path,
    place: &Place,
    checks: &[Vec<Place>; 2],
    source: &Source,
) -> Result<Vec<Scenario>, LoadError> {
    template.as_object_mut().and_then(|keys| keys.remove("dataset"));
    let written = template.to_string();
    let mut wanted: Vec<&str> = placeholders(&written).map(|(_, column, _)| column).collect();
    wanted.extend(
        (template["input"].is_null() && template["transcript"].is_null()).then_some("input"),
    );
    let expected_is_data = wanted.iter().any(|column| column_key(column) == "expected");
    let within = source.standing_in(place);
    let one = |(number, row): (usize, &Row)| {
        let in_row =
            |why: String| place.error(format!("row {number} of {}: {why}", file.display()));
        let mut filled = template.clone();
        fill(&mut filled, row, Spot::default()).map_err(in_row)?;
        add_columns(&mut filled, row, expected_is_data);
        let spec = ScenarioSpec::deserialize(&filled).map_err(|cause| in_row(cause.to_string()))?;
        let mut scenario =
            scenario::compile(spec, place.clone(), &within).map_err(|error| in_row(error.cause))?;
        scenario.name = format!("{} [row {number}]", scenario.name);
        scenario.row = scenario.live.then(|| Box::new(filled));
        let mut places = checks.each_ref().map(|places| places.iter());
        for check in &mut scenario.checks {
            check.place = places[usize::from(check.always)].next().unwrap_or(place).clone();
            check.fault = check.fault.take().map(|why| in_row(why).cause);
        }
        Ok(scenario)
    };
    (1..).zip(&read_rows(file, &wanted)?).map(one).collect()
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
        let start =
            text[..end].rfind(['{', '}']).filter(|&inner| text[..=inner].ends_with("{{"))? - 1;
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
            let own = if spot.holds_json && key != "$regex" { "" } else { key };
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
            return Ok(if may_be_an_operator { json!({"$literal": cell}) } else { cell.clone() });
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
    for key in STAND_INS.into_iter().filter(|key| runs_an_agent || *key != "input") {
        if let Some(cell) = cell(key).filter(|_| scenario[key].is_null()) {
            scenario[key] =
                if key == "expected_output" { json_text(cell).into() } else { cell.clone() };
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
        Some(Value::Object(checks)) => {
            checks.iter().map(|(name, argument)| json!({name: argument})).collect()
        }
        Some(Value::Array(checks)) => checks.clone(),
        _ => return,
    };
    // They go last, so that the scenario's own checks keep their positions.
    scenario["expect"] =
        scenario["expect"].as_array().into_iter().flatten().cloned().chain(own).collect();
}
