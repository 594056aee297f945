//! The second stage: the I/O that checks ask for. What is seen goes into the record.

use std::collections::HashSet;
use std::panic::AssertUnwindSafe;
use std::sync::OnceLock;
use std::time::Duration;

use dryturn_bridge::process::Exit;
use dryturn_text::panicked;
use dryturn_trajectory::{Golden, Observation, Probed, Record};
use futures_util::FutureExt;
use serde_json::{Value, json};

use super::acted::Acted;
use super::context::Run;
use super::judges;
use crate::checks::{Check, CommandEnding, Observer, Part, Probe, Turns};
use crate::command::Command;
use crate::world::World;

/// Makes the observations that the scenario's checks need, unless the run has broken off.
pub(super) async fn observe(run: &Run<'_>, acted: &mut Acted) {
    if acted.is_broken() {
        return;
    }
    let checks = run.case.scenario.checks.iter();
    let checks = checks.filter(|check| run.trial.observes(run.case, check));
    let parts: Vec<_> = checks.flat_map(Check::parts).collect();
    let record = &mut acted.record;
    borrow_grades(run, &parts, record);
    let observing = async {
        let mut made: HashSet<_> = record
            .observations
            .iter()
            .map(|it| it.probe.clone())
            .collect();
        for part in &parts {
            let Some(probe) = part.probe() else { continue };
            if let Some(turns) = part.turns.filter(|_| probe.asks_a_judge()) {
                grade_turns(run, probe, turns, record, &mut made).await;
            } else if made.insert(probe.key()) {
                let seen = look(run, probe, record, acted.latency).await;
                let probe = probe.key();
                record.observations.push(Observation { probe, seen });
            }
        }
        Ok(())
    };
    acted.error = run.in_time(observing).await.err();
}

/// A variation gets the clean run's grades on the answers that the two share, so that nobody pays
/// for them again.
fn borrow_grades(run: &Run<'_>, parts: &[Part<'_>], record: &mut Record) {
    let Some(clean) = run.trial.clean_run() else {
        return;
    };
    let clean = &clean.record;
    let mut shared = HashSet::new();
    for part in parts {
        let Some(probe) = part.probe().filter(|probe| probe.asks_a_judge()) else {
            continue;
        };
        if part.turns.is_some() {
            let pairs = clean.turns.iter().zip(&record.turns).enumerate();
            let same = pairs.filter(|(_, (clean, turn))| clean.state == turn.state);
            shared.extend(same.map(|(position, _)| probe.key_in_turn(position)));
        } else if clean.answer() == record.answer() {
            shared.insert(probe.key());
        }
    }
    let grades = clean.observations.iter();
    let grades = grades.filter(|made| shared.contains(&made.probe));
    record.observations.extend(grades.cloned());
}

/// Has a judge look at each of `turns` alone, unless that observation has been `made`.
async fn grade_turns(
    run: &Run<'_>,
    probe: &Probe,
    turns: Turns,
    record: &mut Record,
    made: &mut HashSet<Probed>,
) {
    let results = OnceLock::new();
    for turn in turns.of(record) {
        let key = probe.key_in_turn(turn.position);
        if !made.insert(key.clone()) {
            continue;
        }
        let seen = match probe {
            Probe::Judge(criterion) => {
                // A recording keeps the results of the whole run.
                let of_turn = || {
                    let all = results.get_or_init(|| judges::results(run, record));
                    let calls = turn.calls.iter();
                    calls.filter_map(|&it| all.get(it).cloned()).collect()
                };
                let grading = judges::grade(run, criterion, &turn.record, of_turn).await;
                grading.map(|grading| json!(grading))
            }
            _ => look(run, probe, &turn.record, Duration::ZERO).await,
        };
        record.observations.push(Observation { probe: key, seen });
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
        Probe::Function(observer) => observe_function(run.world, observer).await,
        Probe::Golden(file) => Ok(json!(Golden::read(&file.path)?)),
        Probe::Judge(criterion) => {
            let results = || judges::results(run, record);
            Ok(json!(judges::grade(run, criterion, record, results).await?))
        }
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

/// What an `observe` check sees.
pub(crate) async fn observe_function(world: &World, observer: &Observer) -> Result<Value, String> {
    let looking = async {
        let dir = world.dir().and_then(std::path::absolute);
        (observer.look)(dir.map_err(|cause| cause.to_string())?).await
    };
    let caught = AssertUnwindSafe(looking).catch_unwind().await;
    let seen = caught.unwrap_or_else(|panic| Err(panicked(&*panic)));
    seen.map_err(|why| format!("it could not be observed: {why}"))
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
