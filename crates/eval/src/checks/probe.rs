//! Looking at the world. What is seen goes into the record before any check reads it.

use std::sync::Arc;
use std::time::Duration;

use dryturn_judge::{Criterion, Grade};
use dryturn_ledger::Work;
use dryturn_trajectory::{Golden, Observation, Record};
use serde_json::{Value, json};

use super::check::{Check, Finding};
use super::judged::case_for;
use super::path::GoldenFile;
use crate::case::Case;
use crate::command::Exit;
use crate::services::{Services, Unavailable};
use crate::{Command, FailureKind, World};

/// A way to look at the world.
#[derive(Clone)]
pub(super) enum Probe {
    Sql(String),
    Command(Command),
    Golden(GoldenFile),
    Judge(Criterion),
    Similar(f64),
    Latency,
}

impl Probe {
    /// What tells its observation from every other.
    pub(super) fn key(&self) -> dryturn_trajectory::Probed {
        let key = match self {
            Self::Sql(query) => format!("sql: {query}"),
            Self::Golden(golden) => format!("golden: {}", golden.path.display()),
            Self::Command(command) => format!("command: {:?}", command.argv()),
            Self::Judge(Criterion {
                question,
                polarity,
                threshold,
                ..
            }) => {
                format!("judge: {question} ({polarity:?}, threshold {threshold:?})")
            }
            Self::Similar(threshold) => format!("judge: similar (threshold {threshold})"),
            Self::Latency => "latency_ms".to_owned(),
        };
        key.into()
    }

    /// A check that reads what this saw.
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
        check.probe = Some(Arc::new(self));
        check
    }
}

/// All that it takes to look at one run's world.
pub(crate) struct Observer<'a> {
    pub(crate) case: &'a Case,
    pub(crate) services: &'a Services,
    pub(crate) world: &'a Arc<World>,
    /// How long the agent took, if it ran here.
    pub(crate) latency: Option<Duration>,
}

impl Observer<'_> {
    /// Puts what the scenario's checks need to see into `record`, unless it is there already.
    pub(crate) async fn observe(&self, record: &mut Record) {
        for probe in self
            .case
            .scenario
            .checks
            .iter()
            .filter_map(|check| check.probe.as_deref())
        {
            let key = probe.key();
            if !record.observations.iter().any(|made| made.probe == key) {
                let seen = self.look(probe, record).await;
                record.observations.push(Observation { probe: key, seen });
            }
        }
    }

    async fn look(&self, probe: &Probe, record: &Record) -> Result<Value, String> {
        match probe {
            Probe::Sql(query) => self
                .world
                .work(Work::query(query))
                .await
                .map_err(|why| format!("the query failed: {why}")),
            Probe::Golden(golden) => Golden::read(&golden.path).map(|golden| json!(golden)),
            Probe::Latency => self
                .latency
                .map(|took| json!(took.as_secs_f64() * 1000.0))
                .ok_or("a transcript has no latency".to_owned()),
            Probe::Command(command) => {
                let output = command
                    .run(self.world, None, format!("{}\n", json!(record)).as_bytes())
                    .await?;
                match output.exit {
                    // A shell's way to say that it could not run the program, which is no verdict.
                    Exit::Killed(_) | Exit::Failure(126 | 127) => Err(output.to_string()),
                    _ => Ok(
                        json!({"holds": matches!(output.exit, Exit::Success), "said": output.to_string()}),
                    ),
                }
            }
            Probe::Judge(_) | Probe::Similar(_) if record.answer().is_none() => Ok(Value::Null),
            Probe::Judge(criterion) => {
                let case = case_for(
                    &self.case.scenario,
                    record,
                    !dryturn_judge::BUILT_IN.contains(&criterion.name.as_str()),
                );
                graded(
                    async {
                        Ok(self
                            .services
                            .judge(&self.case.setup.judge, self.world)?
                            .grade(criterion, &case)
                            .await)
                    }
                    .await,
                )
            }
            Probe::Similar(threshold) => {
                let case = case_for(&self.case.scenario, record, false);
                graded(
                    async {
                        Ok(dryturn_judge::similar(
                            &self
                                .services
                                .embedder(&self.case.setup.judge, &self.world.tape)?,
                            &case,
                            *threshold,
                        )
                        .await)
                    }
                    .await,
                )
            }
        }
    }
}

fn graded(grade: Result<Grade, Unavailable>) -> Result<Value, String> {
    match grade {
        Ok(grade) => Ok(json!(grade)),
        Err((FailureKind::Skip, why)) => Ok(json!({"skipped": why})),
        Err((_, why)) => Err(why),
    }
}
