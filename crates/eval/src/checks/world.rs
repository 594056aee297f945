//! Checks on the world that the run left.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use dryturn_ledger::Table;
use dryturn_text::{brief, listed};
use dryturn_trajectory::{Args, Difference, IntoPattern, Pattern, Unreadable};
use serde::Serialize;
use serde_json::{Value, json};

use super::check::Check;
use super::finding::Finding;
use super::observer::Observer;
use super::probe::{CommandEnding, Probe};
use crate::command::Command;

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
    let equals = Box::new(pattern.clone());
    let pattern = Arc::new(pattern);
    let mut check = Check::observing(Probe::Sql(query), expected, move |table: Table, _| {
        let shapes = shapes(&table);
        let holds = shapes
            .iter()
            .any(|shape| pattern.matches(shape, Args::Exact));
        let doubt = if holds || table.rows.is_empty() {
            None
        } else {
            unreadable(&pattern, &shapes)
        };
        let pattern = pattern.clone();
        Finding::new(holds, move || {
            format!("it gave {}", shown(&pattern, &shapes))
        })
        .despite(doubt)
    });
    check.pattern = Some(equals);
    check
}

/// A value in the plainest of its shapes, with the fields in which it differs from `pattern`.
fn shown(pattern: &Pattern, shapes: &[Value]) -> String {
    let plainest = brief(&shapes[0]);
    // A shape that the pattern was not written for differs as a whole, or in every cell.
    let nearest = shapes
        .iter()
        .map(|shape| pattern.differences(shape, Args::Exact))
        .filter(|differences| differences.iter().all(is_in_a_cell))
        .min_by_key(Vec::len);
    match nearest {
        Some(differences) if !differences.is_empty() => {
            format!("{plainest}, which differs at {}", listed(differences))
        }
        _ => plainest,
    }
}

fn is_in_a_cell(difference: &Difference) -> bool {
    let is_a_row = |value: &Value| value.is_object() || value.is_array();
    !difference.path.is_empty() && !difference.actual.as_ref().is_some_and(is_a_row)
}

/// Why a mismatch proves nothing, if `pattern` can read the table in none of its shapes.
fn unreadable(pattern: &Pattern, shapes: &[Value]) -> Option<Unreadable> {
    let readings = shapes
        .iter()
        .map(|shape| pattern.unreadable(Some(shape), &|_| false));
    let all: Vec<Unreadable> = readings.collect::<Option<_>>()?;
    // The shape that the pattern was written for is the one into which it got furthest.
    all.into_iter()
        .rev()
        .max_by_key(|unreadable| unreadable.path.len())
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
        shapes.push(json!(cells));
    }
    if let [object] = &objects[..] {
        shapes.push(object.clone());
        shapes.push(json!(cells));
    }
    shapes.push(objects.into());
    shapes.push(json!(table.rows));
    shapes
}

/// A program exits with 0. It gets the run's record as JSON on its stdin.
#[track_caller]
pub fn command(command: Command) -> Check {
    let expected = format!("{command} to exit with 0");
    Check::observing(
        Probe::Command(command),
        expected,
        |ending: CommandEnding, _| {
            let doubt = ending.may_be_broken.then(|| {
                format!(
                    "only exit 1 shows that it worked and said no, and {}",
                    ending.said
                )
            });
            Finding::new(ending.holds, || ending.said).despite(doubt)
        },
    )
}

/// An async function gives `equals`. It is given the run's folder, and may query any database.
///
/// `name` says what it looks at, and is unique in a scenario. If the function returns an error or
/// panics, the check cannot tell. In an exploration it is called between calls too, so it must only read.
///
/// ```
/// use std::path::PathBuf;
///
/// use dryturn_eval::checks::observe;
/// use dryturn_eval::{AgentHandle, InProcess, Status, Suite, scenario};
///
/// async fn agent(run: AgentHandle) -> std::io::Result<&'static str> {
///     std::fs::write(run.dir().join("note"), run.input())?;
///     Ok("Noted.")
/// }
///
/// async fn read_note(dir: PathBuf) -> std::io::Result<String> {
///     std::fs::read_to_string(dir.join("note"))
/// }
///
/// # #[tokio::main]
/// # async fn main() {
/// let noted = scenario("it keeps a note")
///     .in_process(InProcess::new(agent))
///     .input("Buy tea.")
///     .expect(observe("the note", read_note, "Buy tea."));
/// assert_eq!(Suite::default().run(noted).await.unwrap().status, Status::Passed);
/// # }
/// ```
#[track_caller]
pub fn observe<F, T, E>(
    name: impl Into<String>,
    look: impl Fn(PathBuf) -> F + Send + Sync + 'static,
    equals: impl IntoPattern,
) -> Check
where
    F: Future<Output = Result<T, E>> + Send + 'static,
    T: Serialize,
    E: Display,
{
    let observer = Observer::new(name.into(), look);
    let pattern = match equals.into_pattern() {
        Ok(pattern) => pattern,
        Err(why) => return Check::faulty(why),
    };
    let expected = format!("{} to be {}", observer.name, brief(&pattern));
    let equals = Box::new(pattern.clone());
    let pattern = Arc::new(pattern);
    let probe = Probe::Function(observer);
    let mut check = Check::observing(probe, expected, move |seen: Value, _| {
        let holds = pattern.matches(&seen, Args::Exact);
        let doubt = if holds {
            None
        } else {
            unreadable(&pattern, std::slice::from_ref(&seen))
        };
        let pattern = pattern.clone();
        Finding::new(holds, move || {
            format!("it was {}", shown(&pattern, &[seen]))
        })
        .despite(doubt)
    });
    check.pattern = Some(equals);
    check
}
