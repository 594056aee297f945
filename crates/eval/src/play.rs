//! Inside a world: get a record, look at what was left, and judge.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dryturn_bridge::Monitor;
use dryturn_hitl::{ASK_USER, Driver, Session};
use dryturn_model::{Model, ScriptedModel};
use dryturn_text::panicked;
use dryturn_trajectory::Record;
use futures_util::FutureExt;

use crate::case::Case;
use crate::checks::Observer;
use crate::conduct::conduct;
use crate::crash::{Phoenix, Reaper};
use crate::services::Services;
use crate::{Failure, RunResult, Stage, World, checks, outside};

pub(crate) struct Run<'a> {
    case: &'a Case,
    services: &'a Services,
    world: &'a Arc<World>,
    live: Option<Arc<dyn Model>>,
    reaper: Option<Arc<Reaper>>,
    clean: Option<&'a RunResult>,
    driver: Option<Driver<Box<dyn Session>>>,
    /// Tells what the endpoints saw of an outside agent.
    witness: Option<Monitor>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(
        case: &'a Case,
        services: &'a Services,
        world: &'a Arc<World>,
        live: Option<Arc<dyn Model>>,
        reaper: Option<Arc<Reaper>>,
        clean: Option<&'a RunResult>,
    ) -> Self {
        Self {
            case,
            services,
            world,
            live,
            reaper,
            clean,
            driver: None,
            witness: None,
        }
    }

    pub(crate) async fn judged(mut self, transcript: Option<Record>) -> RunResult {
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
                format!(
                    "the run timed out after {}",
                    humantime::format_duration(limit)
                ),
            ),
        };
        let record = self.salvage().await.unwrap_or_default();
        // A rate may forgive the error, but not what the agent did before it.
        let errors = self
            .faults()
            .into_iter()
            .chain([error])
            .chain(checks::judge_broken(&self.case.scenario, &record))
            .collect();
        self.conclude(record, errors)
    }

    fn conclude(&self, record: Record, failures: Vec<Failure>) -> RunResult {
        match &self.witness {
            Some(witness) => {
                outside::conclude(witness.findings(), self.case, self.world, record, failures)
            }
            None => crate::conclude::run(record, failures),
        }
    }

    fn broken(&self, why: impl std::fmt::Display) -> Failure {
        Failure::error(&self.case.scenario.place, why)
    }

    fn faults(&self) -> Vec<Failure> {
        self.world
            .take_faults()
            .into_iter()
            .map(|fault| self.broken(fault))
            .collect()
    }

    async fn play(&mut self, transcript: Option<Record>) -> Result<RunResult, Failure> {
        let scenario = &self.case.scenario;
        if let (Some(fixture), Some((place, name))) = (&self.case.fixture, &scenario.fixture) {
            fixture.set_up(self.world).await.map_err(|why| {
                Failure::error(place, format!("the fixture `{name}` failed: {why}"))
            })?;
        }
        let began = Instant::now();
        let (mut record, unplayed) = match transcript {
            Some(record) => (
                self.know_tools(self.tools_of(&record)).map(|()| record)?,
                Vec::new(),
            ),
            None => self.act().await?,
        };
        if let Some(fault) = self.faults().into_iter().next() {
            return Err(fault);
        }
        if let Some(clean) = self
            .clean
            .filter(|clean| clean.record.answer() == record.answer())
        {
            record.observations.extend(
                clean
                    .record
                    .observations
                    .iter()
                    .filter(|made| matches!(made.probe, dryturn_trajectory::Probed::Judge(_)))
                    .cloned(),
            );
        }
        let observer = Observer {
            case: self.case,
            services: self.services,
            world: self.world,
            latency: self.case.acts().then(|| began.elapsed()),
        };
        observer.observe(&mut record).await;
        let mut failures = [checks::judge(scenario, &record), unplayed].concat();
        if self.services.options.update_goldens
            && self.world.iteration() == 1
            && self.clean.is_none()
            && checks::update_goldens(scenario, &mut record, &failures)?
        {
            observer.observe(&mut record).await;
            failures = checks::judge(scenario, &record);
        }
        Ok(self.conclude(record, failures))
    }

    /// Lets the agent act. Returns its record, and the parts of the scenario that never happened.
    async fn act(&mut self) -> Result<(Record, Vec<Failure>), Failure> {
        let Case {
            scenario,
            setup,
            script,
            ..
        } = self.case;
        let script = Arc::new(ScriptedModel::new(&script[..]));
        let (agent, model) = (
            setup.agent.clone().attach(self.world.clone()),
            self.live.clone().unwrap_or(script.clone()),
        );
        let stage = Stage {
            world: self.world.clone(),
            agent,
            model,
            metadata: scenario.metadata.clone(),
        };
        let session = match (self.case.outside(), self.reaper.clone()) {
            (Some(program), reaper) => {
                let session = program
                    .open(stage, self.case.has_model(), reaper.as_ref())
                    .await
                    .map_err(|why| self.broken(why))?;
                self.witness = Some(session.monitor());
                Ok(Box::new(session) as Box<dyn Session>)
            }
            (None, Some(reaper)) => Phoenix::new(stage, setup.factory.clone(), reaper)
                .await
                .map(|phoenix| Box::new(phoenix) as Box<dyn Session>),
            (None, None) => stage.session(setup.factory.as_ref()).await,
        };
        let session = session.map_err(|why| self.broken(why))?;
        self.know_tools(setup.factory.as_ref().and_then(|_| session.tools()))?;
        let driver = self
            .driver
            .insert(Driver::new(session).timeout(Duration::MAX));
        let unplayed = conduct(
            scenario,
            (!self.case.script.is_empty() && self.live.is_none()).then_some(&script),
            self.world,
            driver,
        )
        .await?;
        let record = driver
            .record()
            .await
            .map_err(|why| Failure::error(&scenario.place, why))?;
        if self.witness.is_some() {
            // It must not go on acting while the checks look.
            self.driver = None;
        }
        let unknown = self
            .know_tools(record.tools.clone().filter(|_| self.witness.is_some()))
            .err();
        Ok((record, unplayed.into_iter().chain(unknown).collect()))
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
            self.case
                .unknown_tools(tools.iter().map(String::as_str))
                .into_iter()
                .next()
        });
        unknown.map_or(Ok(()), |fault| {
            Err(Failure::error(&fault.place, fault.cause))
        })
    }

    /// What a broken run got done.
    async fn salvage(&mut self) -> Option<Record> {
        AssertUnwindSafe(self.driver.as_mut()?.salvage())
            .catch_unwind()
            .await
            .ok()
    }
}
