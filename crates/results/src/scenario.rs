//! A scenario with all its runs.

use std::cmp::Reverse;
use std::collections::HashMap;

use dryturn_runner::{Rate, Spread, Target};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Coverage, Exploration, FailureKind, Injection, Place, RunResult, Status};

/// A scenario with all its runs.
///
/// ```
/// use dryturn_results::{Place, RunResult, ScenarioResult, Status};
///
/// let run = |status| RunResult::new(status, Default::default(), Vec::new());
/// let runs = vec![run(Status::Passed), run(Status::Passed), run(Status::Failed)];
/// let place = Place::whole("refunds.eval.yaml".as_ref());
///
/// let result = ScenarioResult::new("a refund is paid", place, Status::Failed, runs);
/// assert_eq!((result.rate.passed, result.rate.failed), (2, 1));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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
    /// Whether a real model decides in it, for the agent or for the user.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub live: bool,
    /// How its runs ended.
    pub rate: Rate,
    /// What its runs had to show, in words.
    pub goal: String,
    /// The success rate and the confidence that its goal names.
    #[serde(default, skip_serializing_if = "Target::is_empty")]
    pub target: Target,
    /// Why it has fewer runs than it needed, if it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    /// What was tried, if it was explored. `runs` then has only what did not pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exploration: Option<Exploration>,
    /// What its injection sweep showed, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub injection: Option<Injection>,
    /// What became of each tool's calls. A report stores only the sum over its scenarios.
    #[serde(skip)]
    pub coverage: Coverage,
    /// What a run took.
    pub spend: Spreads,
    /// The runs, in starting order.
    pub runs: Vec<RunResult>,
}

impl ScenarioResult {
    /// A scenario with this verdict. Its rate and what its runs took are worked out from `runs`.
    pub fn new(
        name: impl Into<String>,
        place: Place,
        status: Status,
        runs: Vec<RunResult>,
    ) -> Self {
        Self {
            name: name.into(),
            status,
            place,
            tags: Vec::new(),
            metadata: Value::Null,
            live: false,
            rate: Self::rate_of(&runs),
            goal: String::new(),
            target: Target::default(),
            stopped: None,
            exploration: None,
            injection: None,
            coverage: Coverage::default(),
            spend: Spreads::of(&runs),
            runs,
        }
    }

    /// How those of `runs` that enter a rate ended.
    pub fn rate_of(runs: &[RunResult]) -> Rate {
        runs.iter()
            .filter(|run| run.enters_the_rate())
            .map(|run| run.status.rate())
            .sum()
    }

    /// The runs that did not pass, grouped by the checks that missed and the path that was taken.
    /// The commonest cause comes first.
    pub fn causes(&self) -> Vec<Vec<&RunResult>> {
        let mut positions = HashMap::new();
        let mut groups: Vec<Vec<&RunResult>> = Vec::new();
        for run in self.runs.iter().filter(|run| run.status != Status::Passed) {
            let position = *positions.entry(Cause::of(run)).or_insert(groups.len());
            if position == groups.len() {
                groups.push(Vec::new());
            }
            groups[position].push(run);
        }
        groups.sort_by_key(|runs| Reverse(runs.len()));
        groups
    }
}

/// What runs that went wrong in the same way have in common.
#[derive(PartialEq, Eq, Hash)]
struct Cause<'a> {
    /// Each failure's kind, with what was expected or, if nothing was, with what happened.
    failures: Vec<(FailureKind, &'a str)>,
    /// The names of the tools that were called, in order.
    path: Vec<&'a str>,
    /// A fault and a crash are mended apart, however alike their misses are.
    had_a_fault: bool,
}

impl<'a> Cause<'a> {
    fn of(run: &'a RunResult) -> Self {
        let failures = run.failures.iter().map(|failure| {
            let about = failure.expected.as_deref().unwrap_or(&failure.happened);
            (failure.kind, about)
        });
        let path = run
            .record
            .trajectory
            .calls
            .iter()
            .map(|call| call.name.as_str());
        Self {
            failures: failures.collect(),
            path: path.collect(),
            had_a_fault: run.fault.is_some(),
        }
    }
}

/// What a scenario's runs took, over those for which it is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spreads {
    /// The agent's tokens, in and out.
    pub tokens: Option<Spread>,
    /// The agent's cost, in US dollars.
    pub cost: Option<Spread>,
    /// The time.
    pub duration_ms: Option<Spread>,
}

impl Spreads {
    fn of(runs: &[RunResult]) -> Self {
        let usages = || runs.iter().filter_map(|run| run.record.trajectory.usage);
        let durations = runs
            .iter()
            .map(|run| run.enters_the_rate().then_some(run.duration_ms));
        Self {
            tokens: Spread::of(usages().map(|usage| Some(usage.total_tokens() as f64))),
            cost: Spread::of(usages().map(|usage| usage.cost)),
            duration_ms: Spread::of(durations),
        }
    }
}
