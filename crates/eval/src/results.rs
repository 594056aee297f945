//! What runs and scenarios come to. These types are the JSON report.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use dryturn_judge::Grade;
use dryturn_runner::{Rate, Spread};
use dryturn_trajectory::{Record, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Place;
use crate::checks::JUDGED;

/// The verdict on a run or a scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Every check held.
    Passed,
    /// A check missed.
    Failed,
    /// Something broke, so there is no verdict on the agent.
    Errored,
    /// The runs were too few to say.
    Undecided,
    /// Something could not be checked here, and nothing missed.
    Skipped,
}

impl Status {
    /// What a run of this status adds to a rate.
    pub fn rate(self) -> Rate {
        Rate {
            passed: (self == Self::Passed).into(),
            failed: (self == Self::Failed).into(),
            errored: (self == Self::Errored).into(),
        }
    }

    /// Whether this must stop a deploy.
    pub fn blocks(self) -> bool {
        !matches!(self, Self::Passed | Self::Skipped)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why a run did not pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// Whether it is about the agent.
    pub kind: FailureKind,
    /// All of it, in a sentence.
    pub message: String,
    /// What was expected, if this is about a check or a rule.
    pub expected: Option<String>,
    /// What happened.
    pub happened: String,
    /// Whether it is about an `always` check.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub always: bool,
    /// Where the check, or else the scenario, was written.
    pub place: Place,
}

/// How a check, or a run, did not pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// It could not be tried here.
    Skip,
    /// The agent did something else.
    Miss,
    /// Something broke.
    Error,
}

impl Failure {
    pub(crate) fn new(
        kind: FailureKind,
        place: &Place,
        expected: Option<String>,
        happened: impl Into<String>,
    ) -> Self {
        let happened = happened.into();
        let message = expected.as_ref().map_or_else(
            || happened.clone(),
            |expected| format!("expected {expected}, but {happened}"),
        );
        Self {
            kind,
            message,
            expected,
            happened,
            always: false,
            place: place.clone(),
        }
    }

    pub(crate) fn miss(
        place: &Place,
        expected: impl Into<String>,
        happened: impl Into<String>,
    ) -> Self {
        Self::new(FailureKind::Miss, place, Some(expected.into()), happened)
    }

    /// Adds to the end of what happened.
    pub(crate) fn amend(&mut self, more: &str) {
        self.happened += more;
        self.message += more;
    }

    pub(crate) fn error(place: &Place, happened: impl fmt::Display) -> Self {
        Self::new(FailureKind::Error, place, None, happened.to_string())
    }
}

/// One run of a scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    /// The verdict.
    pub status: Status,
    /// The text of the last turn's answer.
    pub answer: Option<String>,
    /// Where the run was killed, if it was.
    pub crash_point: Option<String>,
    /// Its place in a sweep, if it is one of a sweep's crashed runs. Those enter no rate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweep: Option<CrashInfo>,
    /// Every miss, error and skip.
    pub failures: Vec<Failure>,
    /// The folder that holds its ledger, if it was kept.
    pub kept: Option<PathBuf>,
    /// The transcript that it was read from, if it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Whether its models' replies came from a recording.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replayed: bool,
    /// What its judges spent, which is no part of the trajectory's usage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge_usage: Option<Usage>,
    /// How long it took.
    pub duration_ms: f64,
    /// What happened.
    #[serde(flatten)]
    pub record: Record,
}

/// A crashed run's place in its sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrashInfo {
    /// The numbers of the points at which it died, as `--crash-point` takes them.
    pub points: Vec<usize>,
    /// What to change, if it failed.
    pub advice: Option<String>,
}

fn grades(record: &Record) -> impl Iterator<Item = Grade> {
    let judged = record
        .observations
        .iter()
        .filter(|made| made.probe.starts_with(JUDGED));
    judged.filter_map(|made| Grade::deserialize(made.seen.as_ref().ok()?).ok())
}

impl RunResult {
    /// What each judge made of it.
    pub fn grades(&self) -> impl Iterator<Item = Grade> {
        grades(&self.record)
    }

    pub(crate) fn new(mut record: Record, failures: Vec<Failure>) -> Self {
        record.shrink_to_fit();
        let answer = record.answer().map(|answer| answer.text.clone());
        let mut run = Self {
            status: Status::Passed,
            answer,
            crash_point: None,
            sweep: None,
            failures: Vec::new(),
            kept: None,
            source: None,
            replayed: false,
            judge_usage: Usage::sum(grades(&record).map(|grade| grade.usage)),
            duration_ms: 0.0,
            record,
        };
        failures.into_iter().for_each(|failure| run.add(failure));
        run
    }

    /// A run that left no record.
    pub(crate) fn broken(place: &Place, why: impl fmt::Display) -> Self {
        Self::new(Record::default(), vec![Failure::error(place, why)])
    }

    pub(crate) fn add(&mut self, failure: Failure) {
        self.status = match (failure.kind, self.status) {
            (FailureKind::Error, _) | (_, Status::Errored) => Status::Errored,
            (FailureKind::Miss, _) | (_, Status::Failed) => Status::Failed,
            (FailureKind::Skip, _) => Status::Skipped,
        };
        self.failures.push(failure);
    }
}

/// A scenario with all its runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScenarioResult {
    /// Its name.
    pub name: String,
    /// The verdict.
    pub status: Status,
    /// Where it was written.
    pub place: Place,
    /// Its tags.
    pub tags: Vec<String>,
    /// Its metadata.
    pub metadata: Value,
    /// How its runs ended.
    pub rate: Rate,
    /// What its runs had to show, in words.
    pub goal: String,
    /// Why it has fewer runs than it needed, if it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    /// What a run took.
    pub spend: Spreads,
    /// The runs, in starting order.
    pub runs: Vec<RunResult>,
}

impl ScenarioResult {
    /// The runs that did not pass, grouped by the checks that missed and the path that was taken.
    /// The commonest cause comes first.
    pub fn causes(&self) -> Vec<Vec<&RunResult>> {
        let (mut known, mut causes) = (HashMap::new(), Vec::<Vec<_>>::new());
        for run in self.runs.iter().filter(|run| run.status != Status::Passed) {
            let checks: Vec<_> = run
                .failures
                .iter()
                .map(|failure| {
                    (
                        failure.kind,
                        failure.expected.as_ref().unwrap_or(&failure.happened),
                    )
                })
                .collect();
            let path: Vec<_> = run
                .record
                .trajectory
                .calls
                .iter()
                .map(|call| &call.name)
                .collect();
            let cause = *known.entry((checks, path)).or_insert(causes.len());
            causes.resize_with(causes.len().max(cause + 1), Vec::new);
            causes[cause].push(run);
        }
        causes.sort_by_key(|runs| std::cmp::Reverse(runs.len()));
        causes
    }
}

/// What a scenario's runs took, over those for which it is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spreads {
    /// The agent's tokens, in and out.
    pub tokens: Option<Spread>,
    /// The agent's cost, in US dollars.
    pub cost: Option<Spread>,
    /// The time.
    pub duration_ms: Option<Spread>,
}

impl Spreads {
    pub(crate) fn of(runs: &[RunResult]) -> Self {
        let usages = || runs.iter().filter_map(|run| run.record.trajectory.usage);
        Self {
            tokens: Spread::of(usages().map(|usage| Some(usage.total_tokens() as f64))),
            cost: Spread::of(usages().map(|usage| usage.cost)),
            duration_ms: Spread::of(
                runs.iter()
                    .map(|run| run.sweep.is_none().then_some(run.duration_ms)),
            ),
        }
    }
}

/// How many scenarios ended in each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each field counts the status of its name")]
pub struct Summary {
    pub passed: usize,
    pub failed: usize,
    pub errored: usize,
    pub undecided: usize,
    pub skipped: usize,
}

impl Summary {
    /// Counts one more scenario.
    pub fn add(&mut self, status: Status) {
        *match status {
            Status::Passed => &mut self.passed,
            Status::Failed => &mut self.failed,
            Status::Errored => &mut self.errored,
            Status::Undecided => &mut self.undecided,
            Status::Skipped => &mut self.skipped,
        } += 1;
    }

    /// Whether anything must stop a deploy.
    pub fn blocks(&self) -> bool {
        self.failed + self.errored + self.undecided > 0
    }
}
