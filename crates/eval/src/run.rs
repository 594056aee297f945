//! One run: make a world, get a record, look at what was left, and judge.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dryturn_hitl::{ASK_USER, Driver, Session};
use dryturn_ledger::SqliteStore;
use dryturn_model::ScriptedModel;
use dryturn_trajectory::{Record, import_file, panicked};
use futures_util::FutureExt;

use crate::case::Case;
use crate::conduct::conduct;
use crate::{Failure, Options, RunResult, Stage, World, checks};

/// How long to wait for a ledger that a runaway tool may still be holding.
const SALVAGE: Duration = Duration::from_secs(5);

/// Runs `case`, or grades its transcripts. `spare` passes an emptied store from one run to the next.
pub(crate) async fn all(
    case: &Case,
    options: &Options,
    spare: &mut Option<SqliteStore>,
) -> Vec<RunResult> {
    if case.scenario.transcripts.is_empty() {
        return vec![once(case, 1, None, options, spare).await];
    }
    let mut runs = Vec::new();
    for file in &case.scenario.transcripts {
        let records = match read(file).await {
            Ok(records) => records,
            Err(why) => {
                runs.push(RunResult::broken(&case.scenario.place, why));
                continue;
            }
        };
        let several = records.len() > 1;
        for (number, record) in (1..).zip(records) {
            let source = Some(if several {
                format!("{} (run {number})", file.display())
            } else {
                file.display().to_string()
            });
            runs.push(RunResult {
                source,
                ..once(case, runs.len() as u32 + 1, Some(record), options, spare).await
            });
        }
    }
    runs
}

async fn read(file: &Path) -> Result<Vec<Record>, String> {
    let file = file.to_owned();
    tokio::task::spawn_blocking(|| import_file(file))
        .await
        .map_err(|cause| cause.to_string())?
        .map_err(|cause| cause.to_string())
}

async fn once(
    case: &Case,
    iteration: u32,
    transcript: Option<Record>,
    options: &Options,
    spare: &mut Option<SqliteStore>,
) -> RunResult {
    let (started, place) = (Instant::now(), &case.scenario.place);
    let world = match World::new(
        &case.scenario.name,
        iteration,
        case.runs_commands(),
        options,
        spare,
    )
    .await
    {
        Ok(world) => Arc::new(world),
        Err(why) => return RunResult::broken(place, why),
    };
    // A transcript is its own evidence.
    let worth_keeping = transcript.is_none();
    let mut run = Run { case, options, world: &world, driver: None }.judged(transcript).await;
    run.duration_ms = started.elapsed().as_secs_f64() * 1000.0;
    if options.keep.is_some() || (worth_keeping && run.status.blocks()) {
        let kept = tokio::time::timeout(SALVAGE, world.keep(&mut run)).await;
        if let Err(cause) = kept.unwrap_or_else(|late| Err(late.into())) {
            run.add(Failure::error(place, format!("the run could not be kept: {cause}")));
        }
    }
    *spare = world.into_spare();
    run
}

struct Run<'a> {
    case: &'a Case,
    options: &'a Options,
    world: &'a Arc<World>,
    driver: Option<Driver<Box<dyn Session>>>,
}

impl Run<'_> {
    async fn judged(mut self, transcript: Option<Record>) -> RunResult {
        let (place, limit) = (&self.case.scenario.place, self.case.setup.timeout);
        let error = match tokio::time::timeout(
            limit,
            AssertUnwindSafe(self.play(transcript)).catch_unwind(),
        )
        .await
        {
            Ok(Ok(Ok(run))) => return run,
            Ok(Ok(Err(error))) => error,
            Ok(Err(panic)) => {
                Failure::error(place, format!("the run broke: {}", panicked(&*panic)))
            }
            Err(_) => Failure::error(
                place,
                format!("the run timed out after {}", humantime::format_duration(limit)),
            ),
        };
        let errors = self.faults().into_iter().chain([error]).collect();
        RunResult::new(self.salvage().await.unwrap_or_default(), errors)
    }

    fn broken(&self, why: impl std::fmt::Display) -> Failure {
        Failure::error(&self.case.scenario.place, why)
    }

    fn faults(&self) -> Vec<Failure> {
        self.world.take_faults().into_iter().map(|fault| self.broken(fault)).collect()
    }

    async fn play(&mut self, transcript: Option<Record>) -> Result<RunResult, Failure> {
        let scenario = &self.case.scenario;
        if let (Some(fixture), Some((place, name))) = (&self.case.fixture, &scenario.fixture) {
            fixture.set_up(self.world).await.map_err(|why| {
                Failure::error(place, format!("the fixture `{name}` failed: {why}"))
            })?;
        }
        let (mut record, unplayed) = match transcript {
            Some(record) => (self.know_tools(self.tools_of(&record)).map(|()| record)?, Vec::new()),
            None => self.act().await?,
        };
        let faults = self.faults();
        if !faults.is_empty() {
            return Ok(RunResult::new(record, faults));
        }
        checks::observe(scenario, self.world, &mut record).await;
        let mut failures = [checks::judge(scenario, &record), unplayed].concat();
        if self.options.update_goldens
            && self.world.iteration() == 1
            && checks::update_goldens(scenario, &record, &failures)?
        {
            record.observations.retain(|made| !made.probe.starts_with("golden: "));
            checks::observe(scenario, self.world, &mut record).await;
            failures = checks::judge(scenario, &record);
        }
        Ok(RunResult::new(record, failures))
    }

    /// Lets the agent act. Returns its record, and the parts of the scenario that never happened.
    async fn act(&mut self) -> Result<(Record, Vec<Failure>), Failure> {
        let Case { scenario, setup, script, .. } = self.case;
        let script = Arc::new(ScriptedModel::new(script.clone()));
        let agent = setup.agent.clone().attach(self.world.clone());
        let stage = Stage {
            world: self.world.clone(),
            agent,
            model: script.clone(),
            metadata: scenario.metadata.clone(),
        };
        let session: Box<dyn Session> = match &setup.factory {
            None => Box::new(stage.open().map_err(|why| self.broken(why))?),
            Some(factory) => {
                let session = factory(stage).await.map_err(|why| self.broken(why))?;
                self.know_tools(session.tools()).map(|()| session)?
            }
        };
        let driver = self.driver.insert(Driver::new(session).timeout(Duration::MAX));
        let unplayed = conduct(scenario, &script, self.world, driver).await?;
        Ok((driver.record().await.map_err(|why| Failure::error(&scenario.place, why))?, unplayed))
    }

    /// The tools behind a transcript, if it or the scenario lists any.
    fn tools_of(&self, record: &Record) -> Option<Vec<String>> {
        let declared = self
            .case
            .setup
            .agent
            .tools()
            .iter()
            .map(|tool| &tool.spec().name)
            .filter(|name| *name != ASK_USER);
        let listed: Vec<_> = record.tools.iter().flatten().chain(declared).collect();
        (!listed.is_empty()).then(|| {
            listed
                .into_iter()
                .chain(record.trajectory.calls.iter().map(|call| &call.name))
                .cloned()
                .collect()
        })
    }

    fn know_tools(&self, tools: Option<Vec<String>>) -> Result<(), Failure> {
        let unknown = tools.and_then(|tools| {
            self.case.unknown_tools(tools.iter().map(String::as_str)).into_iter().next()
        });
        unknown.map_or(Ok(()), |fault| Err(Failure::error(&fault.place, fault.cause)))
    }

    /// What a broken run got done.
    async fn salvage(&mut self) -> Option<Record> {
        let record = AssertUnwindSafe(self.driver.as_mut()?.record()).catch_unwind();
        tokio::time::timeout(SALVAGE, record).await.ok()?.ok()?.ok()
    }
}
