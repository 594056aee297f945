//! The second stage: the I/O that checks ask for. What is seen goes into the record.

use std::time::Duration;

use dryturn_bridge::process::Exit;
use dryturn_trajectory::{Golden, Observation, Probed, Record};
use serde_json::{Value, json};

use super::act::Acted;
use super::context::Run;
use super::judges;
use crate::checks::{CommandEnding, Probe};
use crate::command::Command;
use crate::world::World;

/// Makes the observations that the scenario's checks need, unless the run has broken off.
pub(super) async fn observe(run: &Run<'_>, acted: &mut Acted) {
    if acted.is_broken() {
        return;
    }
    borrow_grades(run, &mut acted.record);
    let observing = async {
        for probe in run
            .case
            .scenario
            .checks
            .iter()
            .filter(|check| run.trial.observes(run.case, check))
            .filter_map(|check| check.probe())
        {
            let key = probe.key();
            if !acted
                .record
                .observations
                .iter()
                .any(|made| made.probe == key)
            {
                let seen = look(run, probe, &acted.record, acted.latency).await;
                acted
                    .record
                    .observations
                    .push(Observation { probe: key, seen });
            }
        }
        Ok(())
    };
    acted.error = run.in_time(observing).await.err();
}

/// A variation that gave the clean run's answer gets its grades, so that nobody pays for them again.
fn borrow_grades(run: &Run<'_>, record: &mut Record) {
    let Some(clean) = run.trial.clean_run() else {
        return;
    };
    if clean.record.answer() == record.answer() {
        let observations = clean.record.observations.iter();
        let grades = observations.filter(|made| matches!(made.probe, Probed::Judge(_)));
        record.observations.extend(grades.cloned());
    }
}

/// What `probe` sees, or why it can see nothing.
async fn look(
    run: &Run<'_>,
    probe: &Probe,
    record: &Record,
    latency: Duration,
) -> Result<Value, String> {
    match probe {
        Probe::Sql(query) => observe_query(run.world, query).await,
        Probe::Command(command) => observe_command(run.world, command, record).await,
        Probe::Golden(file) => Ok(json!(Golden::read(&file.path)?)),
        Probe::Judge(criterion) => Ok(json!(judges::grade(run, criterion, record).await?)),
        Probe::Similar(threshold) => Ok(json!(judges::similar(run, *threshold, record).await?)),
        Probe::Latency if run.case.scenario.grades_logs() => {
            Err("a transcript has no latency".to_owned())
        }
        Probe::Latency => Ok(json!(latency.as_secs_f64() * 1000.0)),
    }
}

/// What an `sql` check sees.
pub(crate) async fn observe_query(world: &World, query: &str) -> Result<Value, String> {
    let table = world.query(query).await;
    table.map_err(|why| format!("the query failed: {why}"))
}

/// What a `command` check sees.
pub(crate) async fn observe_command(
    world: &World,
    command: &Command,
    record: &Record,
) -> Result<Value, String> {
    Ok(json!(run_command(world, command, record).await?))
}

async fn run_command(
    world: &World,
    command: &Command,
    record: &Record,
) -> Result<CommandEnding, String> {
    let stdin = format!("{}\n", json!(record));
    let finished = world
        .run(command, &[], &stdin)
        .await
        .map_err(|why| why.to_string())?;
    let said = finished.to_string();
    match finished.exit {
        Exit::Success => Ok(CommandEnding {
            holds: true,
            may_be_broken: false,
            said,
        }),
        Exit::Killed(_) => Err(said),
        Exit::Failure(_) if finished.exit.is_not_runnable() => Err(said),
        Exit::Failure(code) => Ok(CommandEnding {
            holds: false,
            may_be_broken: code != 1,
            said,
        }),
    }
}
