//! One turn of a conversation, and how it ended.

use std::fmt;

use dryturn_messages::{Stop, parse_json, too_deep};
use dryturn_text::brief;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::OverBudget;

/// A user's message and all that the agent did about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    /// The message.
    pub input: String,
    /// The model's replies that had text. Their calls are in the trajectory.
    #[serde(default)]
    pub steps: Vec<Step>,
    /// Where it stands.
    #[serde(flatten)]
    pub state: TurnState,
    /// Its budget and its spending, if that is why it is parked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub over_budget: Option<Box<OverBudget>>,
}

impl Turn {
    /// A turn with no steps.
    pub fn new(input: impl Into<String>, state: TurnState) -> Self {
        Self {
            input: input.into(),
            steps: Vec::new(),
            state,
            over_budget: None,
        }
    }
}

/// The text of one model reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The reply's position, counted across turns, as in [`Call::step`](crate::Call::step).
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
    /// Whether the turn is over. One that failed on a model outage may yet be resumed.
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
    /// An outside agent's own code raised an exception.
    pub const EXCEPTION: &str = "exception";
    /// The turn has a budget of tokens or of cost, and a reply did not say what it had used.
    pub const UNKNOWN_USAGE: &str = "unknown_usage";

    /// All of the reasons above.
    pub const REASONS: [&str; 10] = [
        Self::MAX_STEPS,
        Self::APPROVAL_EXPIRED,
        Self::INVALID_ANSWER,
        Self::CUT_OFF,
        Self::REFUSED,
        Self::TOO_MANY_CALLS,
        Self::CANCELED,
        Self::MODEL_ERROR,
        Self::EXCEPTION,
        Self::UNKNOWN_USAGE,
    ];

    /// The failure of a turn whose last reply hit a limit.
    pub fn cut_off() -> Self {
        Self::new(Self::CUT_OFF, "the model's reply hit a limit")
    }

    /// The failure of a turn whose last reply said `text` and stopped so, if that fails it.
    pub fn of_last_reply(stop: Stop, text: &str) -> Option<Self> {
        match stop {
            Stop::CutOff => Some(Self::cut_off()),
            Stop::Refused => Some(Self::new(Self::REFUSED, text)),
            Stop::Finished | Stop::EndOfScript => None,
        }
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
    pub fn with_data_from_text(mut self) -> Self {
        if self.data.is_none()
            && let Ok(json) = parse_json(&self.text)
            && (json.is_object() || json.is_array())
            && !too_deep(&json)
        {
            self.data = Some(json);
        }
        self
    }
}
