//! Checks on the world that the run left.

use dryturn_ledger::Table;
use dryturn_text::brief;
use dryturn_trajectory::{Args, IntoPattern};
use serde::Deserialize;
use serde_json::{Value, json};

use super::check::{Check, Finding};
use super::probe::Probe;
use crate::Command;

/// A query on the ledger's database gives `equals`.
///
/// The rows may be written as a list of objects or of lists. One column may be a flat list, one row
/// an object or a flat list, and one cell a bare value.
#[track_caller]
pub fn sql(query: impl Into<String>, equals: impl IntoPattern) -> Check {
    let query = query.into();
    let pattern = match equals.into_pattern() {
        Ok(pattern) => pattern,
        Err(why) => return Check::faulty(why),
    };
    let expected = format!("`{}` to give {}", brief(query.trim()), brief(&pattern));
    Probe::Sql(query).check(expected, move |seen, _| {
        let Ok(table) = Table::deserialize(seen) else {
            return Finding::error("the observation is not a table");
        };
        let mut shapes = shapes(&table);
        let holds = shapes
            .iter()
            .any(|shape| pattern.matches(shape, Args::Exact));
        Finding::new(holds, move || {
            format!("it gave {}", brief(shapes.swap_remove(0)))
        })
    })
}

/// Each way to write the table, the plainest first.
fn shapes(table: &Table) -> Vec<Value> {
    let objects = table.objects();
    let cells: Vec<Value> = table.rows.concat();
    let mut shapes = Vec::new();
    if let [cell] = &cells[..] {
        shapes.push(cell.clone());
    }
    if table.columns.len() == 1 {
        shapes.push(cells.into());
    } else if let [object] = &objects[..] {
        shapes.extend([object.clone(), cells.into()]);
    }
    shapes.extend([objects.clone().into(), json!(table.rows)]);
    shapes.extend(objects.first().filter(|_| objects.len() == 1).cloned());
    shapes
}

/// A program exits with 0. It gets the run's record as JSON on its stdin.
#[track_caller]
pub fn command(command: Command) -> Check {
    let expected = format!("{command} to exit with 0");
    Probe::Command(command).check(expected, |seen, _| {
        Finding::new(seen["holds"] == true, || {
            seen["said"].as_str().unwrap_or_default().to_owned()
        })
    })
}
