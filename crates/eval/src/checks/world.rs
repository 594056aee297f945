//! Checks on the world that the run left. What is seen goes into the record before any check reads it.

use dryturn_ledger::{Table, Work};
use dryturn_trajectory::{Args, Golden, IntoPattern, Observation, Record, brief};
use serde::Deserialize;
use serde_json::{Value, json};

use super::check::{Check, Finding};
use super::path::GoldenFile;
use crate::command::Exit;
use crate::{Command, Scenario, World};

/// A way to look at the world.
#[derive(Clone)]
pub(super) enum Probe {
    Sql(String),
    Command(Command),
    Golden(GoldenFile),
}

impl Probe {
    /// What tells its observation from every other.
    fn key(&self) -> String {
        match self {
            Self::Sql(query) => format!("sql: {query}"),
            Self::Golden(golden) => format!("golden: {}", golden.path.display()),
            Self::Command(command) => format!("command: {:?}", command.argv()),
        }
    }

    async fn look(&self, world: &World, record: &Record) -> Result<Value, String> {
        match self {
            Self::Sql(query) => world
                .work(Work::query(query))
                .await
                .map_err(|why| format!("the query failed: {why}")),
            Self::Golden(golden) => Golden::read(&golden.path).map(|golden| json!(golden)),
            Self::Command(command) => {
                let output =
                    command.run(world, None, format!("{}\n", json!(record)).as_bytes()).await?;
                match output.exit {
                    // A shell's way to say that it could not run the program, which is no verdict.
                    Exit::Killed(_) | Exit::Failure(126 | 127) => Err(output.to_string()),
                    _ => Ok(
                        json!({"holds": matches!(output.exit, Exit::Success), "said": output.to_string()}),
                    ),
                }
            }
        }
    }

    #[track_caller]
    pub(super) fn check(
        self,
        expected: String,
        test: impl for<'r> Fn(&'r Value, &'r Record) -> Finding<'r> + Send + Sync + 'static,
    ) -> Check {
        let key = self.key();
        let mut check = Check::new(expected, move |record| {
            match record.observations.iter().find(|made| made.probe == key) {
                Some(Observation { seen: Ok(seen), .. }) => test(seen, record),
                Some(Observation { seen: Err(why), .. }) => Finding::error(why),
                None => Finding::error("the world was not observed"),
            }
        });
        check.probe = Some(self);
        check
    }
}

/// Puts what the scenario's checks need to see into `record`.
pub(crate) async fn observe(scenario: &Scenario, world: &World, record: &mut Record) {
    for probe in scenario.expect.iter().filter_map(|check| check.probe.as_ref()) {
        let key = probe.key();
        if !record.observations.iter().any(|made| made.probe == key) {
            let seen = probe.look(world, record).await;
            record.observations.push(Observation { probe: key, seen });
        }
    }
}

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
        let holds = shapes.iter().any(|shape| pattern.matches(shape, Args::Exact));
        Finding::new(holds, move || format!("it gave {}", brief(shapes.swap_remove(0))))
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
        Finding::new(seen["holds"] == true, || seen["said"].as_str().unwrap_or_default().to_owned())
    })
}
