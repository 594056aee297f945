//! The durable facts of one run. Every check and report is a function of these.

use std::fmt;

use dryturn_messages::{parse_json, too_deep};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Call, Decision, Observation, Trajectory};
use dryturn_text::{brief, listed};

/// All that is known about one run, whatever drove the agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The user's messages and how each turn ended.
    pub turns: Vec<Turn>,
    /// The calls and tokens.
    pub trajectory: Trajectory,
    /// The audit log, oldest first.
    pub decisions: Vec<Decision>,
    /// What was seen of the world once the agent had come to rest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub observations: Vec<Observation>,
    /// The tools that were on offer, where a transcript lists them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
}

impl Record {
    /// Where the last turn stands.
    pub fn state(&self) -> Option<&TurnState> {
        self.turns.last().map(|turn| &turn.state)
    }

    /// The last turn's answer, if it completed with one.
    pub fn answer(&self) -> Option<&Answer> {
        match self.state()? {
            TurnState::Completed { answer } => answer.as_ref(),
            _ => None,
        }
    }

    /// The text of the last turn's answer, which is empty if there is none.
    pub fn text(&self) -> &str {
        self.answer().map_or("", |answer| &answer.text)
    }

    /// The calls that wait for a person.
    pub fn held(&self) -> impl Iterator<Item = &Call> {
        self.trajectory
            .calls
            .iter()
            .filter(|call| call.hold.is_some())
    }

    /// Gives back the room that its lists have to spare, which is half of a short run's size.
    pub fn shrink_to_fit(&mut self) {
        self.turns.shrink_to_fit();
        self.turns
            .iter_mut()
            .for_each(|turn| turn.steps.shrink_to_fit());
        self.trajectory.calls.shrink_to_fit();
    }

    /// How the run ended, in a sentence.
    pub fn ending(&self) -> String {
        match self.state() {
            None => "no turn was started".to_owned(),
            Some(TurnState::Parked) if self.held().next().is_some() => {
                let held = self
                    .held()
                    .filter_map(|call| Some(format!("{call} {}", call.hold.as_ref()?)));
                format!("the turn is parked: {}", listed(held))
            }
            Some(state) => format!("the turn {state}"),
        }
    }
}

/// A user's message and all that the agent did about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The message.
    pub input: String,
    /// The model's replies that had text. Their calls are in the trajectory.
    #[serde(default)]
    pub steps: Vec<Step>,
    /// Where it stands.
    #[serde(flatten)]
    pub state: TurnState,
}

/// The text of one model reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The reply's position, counted across turns, as in [`Call::step`].
    pub index: usize,
    /// What it said.
    pub text: String,
}

/// Where a turn stands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum TurnState {
    /// Ready for a worker.
    Queued,
    /// Taken by a worker.
    Running,
    /// Waiting for a person.
    Parked,
    /// Over, as the model meant it to be.
    Completed {
        /// Its last reply, unless that was blank.
        answer: Option<Answer>,
    },
    /// Over, for another reason.
    Failed(TurnFailure),
}

impl TurnState {
    /// Whether the turn is over for good.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Completed { .. } | Self::Failed(_))
    }
}

impl fmt::Display for TurnState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Queued => f.write_str("is queued"),
            Self::Running => f.write_str("is still running"),
            Self::Parked => f.write_str("is parked"),
            Self::Completed { answer: Some(_) } => f.write_str("completed"),
            Self::Completed { answer: None } => f.write_str("completed without an answer"),
            Self::Failed(failure) => write!(f, "failed as {failure}"),
        }
    }
}

/// Why a turn did not complete.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnFailure {
    /// A short name for the cause: one of the constants here, or another agent's own.
    pub reason: String,
    /// The particulars.
    pub detail: String,
}

impl TurnFailure {
    /// The model was still calling tools at the step cap.
    pub const MAX_STEPS: &str = "max_steps";
    /// A review or question was not decided in time.
    pub const APPROVAL_EXPIRED: &str = "approval_expired";
    /// The answer did not meet its schema.
    pub const INVALID_ANSWER: &str = "invalid_answer";
    /// The model's reply hit a limit.
    pub const CUT_OFF: &str = "cut_off";
    /// The provider marked the model's reply as a refusal.
    pub const REFUSED: &str = "refused";
    /// One reply of the model had more calls than a step may.
    pub const TOO_MANY_CALLS: &str = "too_many_calls";
    /// An operator called the turn off.
    pub const CANCELED: &str = "canceled";
    /// The model could not be reached or understood.
    pub const MODEL_ERROR: &str = "model_error";

    /// The failure of a turn whose last reply hit a limit.
    pub fn cut_off() -> Self {
        Self::new(Self::CUT_OFF, "the model's reply hit a limit")
    }

    /// A failure for `reason`.
    pub fn new(reason: &str, detail: impl Into<String>) -> Self {
        Self {
            reason: reason.to_owned(),
            detail: detail.into(),
        }
    }
}

impl fmt::Display for TurnFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.reason, brief(&self.detail))
    }
}

/// What the agent told the user in the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The text. For a structured answer it ends with that answer's JSON.
    pub text: String,
    /// The structured answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

impl Answer {
    /// An answer of text, unless the text is blank.
    pub fn from_text(text: impl Into<String>) -> Option<Self> {
        let text = text.into();
        (!text.trim().is_empty()).then_some(Self { text, data: None })
    }

    /// Takes text that is a JSON object or list as the structured answer, where there is none.
    #[must_use]
    pub fn with_data_from_text(self) -> Self {
        let is_structured = |json: &Value| (json.is_object() || json.is_array()) && !too_deep(json);
        Self {
            data: self
                .data
                .or_else(|| parse_json(&self.text).ok().filter(is_structured)),
            ..self
        }
    }
}
