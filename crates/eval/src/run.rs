//! One run: make a world, let the agent act, look at what it left, and judge the record.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dryturn_hitl::{Driver, Session};
use dryturn_ledger::SqliteStore;
use dryturn_model::ScriptedModel;
use dryturn_trajectory::{Record, panicked};
use futures_util::FutureExt;

use crate::case::Case;
use crate::conduct::conduct;
use crate::{Failure, Options, RunResult, Stage, World, checks};

/// How long to wait for a ledger that a runaway tool may still be holding.
const SALVAGE: Duration = Duration::from_secs(5);

type Subject = Option<Driver<Box<dyn Session>>>;

/// Runs `case` in a fresh world. `spare` passes an emptied store from one run to the next.
pub(crate) async fn once(
    case: &Case,
    options: &Options,
    spare: &mut Option<SqliteStore>,
) -> RunResult {
    let (started, place) = (Instant::now(), &case.scenario.place);
    let world = match World::new(&case.scenario.name, 1, case.runs_commands(), options, spare).await
    {
        Ok(world) => Arc::new(world),
        Err(why) => return RunResult::new(Record::default(), vec![Failure::error(place, why)]),
    };
    let mut run = judged(case, &world).await;
    run.duration_ms = started.elapsed().as_secs_f64() * 1000.0;
    if options.keep.is_some() || run.status.blocks() {
        let kept = tokio::time::timeout(SALVAGE, world.keep(&mut run)).await;
        if let Err(cause) = kept.unwrap_or_else(|late| Err(late.into())) {
            run.add(Failure::error(place, format!("the run could not be kept: {cause}")));
        }
    }
    *spare = world.into_spare();
    run
}

async fn judged(case: &Case, world: &Arc<World>) -> RunResult {
    let (place, limit) = (&case.scenario.place, case.setup.timeout);
    let mut subject = None;
    let played = match tokio::time::timeout(
        limit,
        AssertUnwindSafe(play(case, world, &mut subject)).catch_unwind(),
    )
    .await
    {
        Ok(Ok(played)) => played,
        Ok(Err(panic)) => {
            Err(Failure::error(place, format!("the run broke: {}", panicked(&*panic))))
        }
        Err(_) => Err(Failure::error(
            place,
            format!("the run timed out after {}", humantime::format_duration(limit)),
        )),
    };
    let mut errors: Vec<_> =
        world.take_faults().into_iter().map(|fault| Failure::error(place, fault)).collect();
    match played {
        Ok((record, _)) if !errors.is_empty() => RunResult::new(record, errors),
        Ok((record, mut misses)) => {
            misses.splice(..0, checks::judge(&case.scenario, &record));
            RunResult::new(record, misses)
        }
        Err(error) => {
            errors.push(error);
            RunResult::new(salvage(&mut subject).await.unwrap_or_default(), errors)
        }
    }
}

async fn play(
    case: &Case,
    world: &Arc<World>,
    subject: &mut Subject,
) -> Result<(Record, Vec<Failure>), Failure> {
    let Case { scenario, setup, .. } = case;
    let broken = |why: &dyn std::fmt::Display| Failure::error(&scenario.place, why);
    if let (Some(fixture), Some((place, name))) = (&case.fixture, &scenario.fixture) {
        fixture
            .set_up(world)
            .await
            .map_err(|why| Failure::error(place, format!("the fixture `{name}` failed: {why}")))?;
    }
    let script = Arc::new(ScriptedModel::new(case.script.clone()));
    let agent = setup.agent.clone().attach(world.clone());
    let stage = Stage {
        world: world.clone(),
        agent,
        model: script.clone(),
        metadata: scenario.metadata.clone(),
    };
    let session: Box<dyn Session> = match &setup.factory {
        None => Box::new(stage.open().map_err(|why| broken(&why))?),
        Some(factory) => {
            let session = factory(stage).await.map_err(|why| broken(&why))?;
            let unknown = session.tools().and_then(|tools| {
                case.unknown_tools(tools.iter().map(String::as_str)).into_iter().next()
            });
            unknown.map_or(Ok(session), |fault| Err(Failure::error(&fault.place, fault.cause)))?
        }
    };
    let driver = subject.insert(Driver::new(session).timeout(Duration::MAX));
    let misses = conduct(scenario, &script, world, driver).await?;
    let mut record = driver.record().await.map_err(|why| broken(&why))?;
    checks::observe(scenario, world, &mut record).await;
    Ok((record, misses))
}

/// What a broken run got done.
async fn salvage(subject: &mut Subject) -> Option<Record> {
    let record = AssertUnwindSafe(subject.as_mut()?.record()).catch_unwind();
    tokio::time::timeout(SALVAGE, record).await.ok()?.ok()?.ok()
}
