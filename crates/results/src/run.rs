//! One run of a scenario.

use std::path::PathBuf;

use dryturn_trajectory::{Probed, Record, Usage};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Explored, Failure, FailureKind, FaultInfo, InjectionSurvey, Kill, Planted, Status, UserAnswer,
    VaryingArgument,
};

/// One run of a scenario.
///
/// ```
/// use dryturn_results::{Failure, Place, RunResult, Status};
///
/// let outage = Failure::error(&Place::whole("refunds.eval.yaml".as_ref()), "the judge is down");
/// let run = RunResult::new(Status::Errored, Default::default(), vec![outage]);
///
/// let json = serde_json::to_value(&run)?;
/// assert_eq!(json["status"], "errored");
/// assert_eq!(json["failures"][0]["happened"], "the judge is down");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunResult {
    /// The verdict.
    pub status: Status,
    /// The text of the last turn's answer.
    pub answer: Option<String>,
    /// Where the run was killed, if it was.
    pub crash_point: Option<String>,
    /// Each time that it was killed, and what came of that. A sweep's passed runs have none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kills: Vec<Kill>,
    /// Its place in a sweep, if it is one of a sweep's crashed or faulted runs. Those enter no rate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sweep: Option<CrashInfo>,
    /// The fault that a search injected in it, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<Box<FaultInfo>>,
    /// For a sweep's clean run, the tools that ran where no crash or fault could reach them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_swept: Vec<String>,
    /// The tools of MCP servers or of an outside agent whose bodies the scenario replaced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stubbed: Vec<String>,
    /// What it takes to write it as a script, if an exploration made it up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explored: Option<Explored>,
    /// For the clean run of an injection sweep, where text can be planted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub injection_survey: Option<Box<InjectionSurvey>>,
    /// What an injection sweep planted in it. Such a run enters no rate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planted: Option<Box<Planted>>,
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
    /// Whether an earlier command made it, and `--resume` took it from there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resumed: bool,
    /// What its judges spent, which is no part of the trajectory's usage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge_usage: Option<Usage>,
    /// What its simulated user spent, which is no part of the trajectory's usage either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user_usage: Option<Usage>,
    /// The answers that its scenario's `user` gave to questions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub user_answers: Vec<UserAnswer>,
    /// The calls of a real model that failed or were invalid, and that no check expected. It may
    /// have recovered from them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mishaps: Vec<String>,
    /// How long it took.
    pub duration_ms: f64,
    /// What happened.
    #[serde(flatten)]
    pub record: Record,
}

/// A crashed or faulted run's place in its sweep.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CrashInfo {
    /// The numbers of the points at which it was killed or had its fault, as `--crash-point` and
    /// `--fault-point` take them.
    pub points: Vec<usize>,
    /// The tools in whose calls that was.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// What to change, if it failed.
    pub advice: Option<String>,
}

impl CrashInfo {
    /// A run that was killed at these points.
    pub fn new(points: Vec<usize>, advice: Option<String>) -> Self {
        Self {
            points,
            tools: Vec::new(),
            advice,
        }
    }
}

/// What a report shows of a judge's grade. The votes are in the run's observations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GradeSummary {
    /// The criterion's name.
    pub criterion: String,
    /// Whether it passed, if that was decided.
    pub passed: Option<bool>,
    /// The reason of a vote on the winning side, or else why there is no grade.
    pub reason: String,
    /// What the judge was asked, with any rubric.
    #[serde(default)]
    pub question: Option<String>,
    /// The score of the vote that gave the reason, from 0 to 1.
    #[serde(default)]
    pub score: Option<f64>,
    /// The least merit that passes, if the score was held to one.
    #[serde(default)]
    pub threshold: Option<f64>,
    /// Whether the question asks about a fault, so that the merit is 1 less the score.
    #[serde(default)]
    pub scores_a_fault: bool,
    /// The model that judged.
    pub model: Option<String>,
    /// What its votes cost between them.
    pub usage: Option<Usage>,
}

impl RunResult {
    /// A run with this verdict. Its answer and its judges' usage are taken from `record`.
    pub fn new(status: Status, mut record: Record, failures: Vec<Failure>) -> Self {
        record.shrink_to_fit();
        Self {
            status,
            answer: record.answer().map(|answer| answer.text.clone()),
            crash_point: None,
            kills: Vec::new(),
            sweep: None,
            fault: None,
            not_swept: Vec::new(),
            stubbed: Vec::new(),
            explored: None,
            injection_survey: None,
            planted: None,
            failures,
            kept: None,
            source: None,
            replayed: false,
            resumed: false,
            judge_usage: Usage::sum(grades(&record).map(|grade| grade.usage)),
            user_usage: None,
            user_answers: Vec::new(),
            mishaps: Vec::new(),
            duration_ms: 0.0,
            record,
        }
    }

    /// What each judge made of it.
    pub fn grades(&self) -> impl Iterator<Item = GradeSummary> {
        grades(&self.record)
    }

    /// Its name within its iteration, if it is a perturbed run that may have asked a real model.
    pub fn live_variation(&self) -> Option<String> {
        if self.fault.is_some() {
            let point = self.sweep.as_ref()?.points.first()?;
            return Some(FaultInfo::name_of_run(*point));
        }
        let planted = self.planted.as_ref()?;
        Some(planted.point.name_of_run(planted.fields_passed))
    }

    /// Whether it counts towards its scenario's success rate. A sweep's perturbed runs do not.
    pub fn enters_the_rate(&self) -> bool {
        self.sweep.is_none() && self.planted.is_none()
    }

    /// Its first failure of this kind that no rate forgives: one of an `always` check or a standing
    /// rule, or any in a run that enters no rate.
    pub fn unforgivable(&self, kind: FailureKind) -> Option<&Failure> {
        if self.status == Status::Undecided {
            return None;
        }
        let mut of_kind = self.failures.iter().filter(|failure| failure.kind == kind);
        of_kind.find(|failure| failure.always || !self.enters_the_rate())
    }

    /// In an explored run, notes the arguments that differ in `earlier`, which held the same
    /// conversation.
    pub fn note_varying(&mut self, earlier: &Self) {
        let Some(explored) = &mut self.explored else {
            return;
        };
        let explored_earlier = earlier.explored.clone().unwrap_or_default();
        let calls = self.record.trajectory.calls.iter();
        let pairs = calls.zip(&earlier.record.trajectory.calls);
        for (position, (call, earlier_call)) in pairs.enumerate() {
            let Value::Object(arguments) = explored.arguments_of(call) else {
                continue;
            };
            let earlier_arguments = explored_earlier.arguments_of(earlier_call);
            for (name, value) in arguments {
                if earlier_arguments.get(&name) != Some(&value) {
                    explored.varying.push(VaryingArgument {
                        call: position,
                        name,
                    });
                }
            }
        }
    }
}

fn grades(record: &Record) -> impl Iterator<Item = GradeSummary> {
    record
        .observations
        .iter()
        .filter(|observation| matches!(observation.probe, Probed::Judge(_)))
        .filter_map(|observation| observation.seen.as_ref().ok())
        .filter_map(|seen| GradeSummary::deserialize(seen).ok())
}
