//! One tool call and what became of it.

use std::fmt;

use dryturn_messages::{Arguments, json_text};
use dryturn_text::brief;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Hold, ToolFault};

/// A call that a model asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Call {
    /// The tool's name.
    pub name: String,
    /// What it ran with, or would have.
    #[serde(default)]
    pub arguments: Arguments,
    /// What the model asked for, where a reviewer changed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requested_arguments: Option<Arguments>,
    /// How far it got.
    #[serde(default)]
    pub status: CallStatus,
    /// The turn that it belongs to, from 0.
    #[serde(default)]
    pub turn: usize,
    /// The model reply that asked for it, from 0, counted across turns.
    #[serde(default)]
    pub step: usize,
    /// The agent that made it, where the source names one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The tool's result or error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    /// How many of its executions may have acted, where a ledger counted them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effects: Option<usize>,
    /// The fault that each of its executions had, in turn. It is empty if no fault was injected in any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<ToolFault>,
    /// For an outside agent or a provider, where its outcome and its count were seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Seen>,
    /// When its first execution was, for an outside agent or one with sub-agents.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<Span>,
    /// The later step in which an outside agent ran it, if it put the call off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub put_off_until: Option<usize>,
    /// Whether an outside agent made it without its model having asked for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unasked: bool,
    /// Whether the model's provider ran it, and not the agent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hosted: bool,
    /// Whether it gave a task to a sub-agent of the built-in loop. It then has no body of its own,
    /// and what the sub-agent did is in the same record.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub delegated: bool,
    /// Whether an outside agent gave up on it before it ended, and so never had its result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub result_missed: bool,
    /// Whether a rejection or an edit went to a gate inside the tool's own body, so that what the
    /// body made of it was not seen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub left_to_body: bool,
    /// Whether the tool's own body ran as far as a gate inside it, so that what it did before that
    /// pause was not seen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub paused_in_body: bool,
    /// The last later step that is not known to have had its result: in a log, or because a
    /// sub-agent took that step inside this call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result_after_step: Option<usize>,
    /// What it is waiting for a person to do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
}

impl Call {
    /// A call whose outcome is not known.
    pub fn new(name: impl Into<String>, arguments: impl Into<Arguments>) -> Self {
        let arguments = arguments.into();
        let unreadable = matches!(arguments, Arguments::Unreadable(_));
        Self {
            name: name.into(),
            arguments,
            requested_arguments: None,
            status: if unreadable {
                CallStatus::Invalid
            } else {
                CallStatus::Unknown
            },
            turn: 0,
            step: 0,
            agent: None,
            result: None,
            effects: None,
            faults: Vec::new(),
            seen: None,
            span: None,
            put_off_until: None,
            unasked: false,
            hosted: false,
            delegated: false,
            result_missed: false,
            left_to_body: false,
            paused_in_body: false,
            result_after_step: None,
            hold: None,
        }
    }

    /// Sets how far it got.
    #[must_use]
    pub fn with_status(mut self, status: CallStatus) -> Self {
        self.status = status;
        self
    }

    /// Notes the fault of each of its executions, if any had one.
    pub fn set_faults(&mut self, faults: &[ToolFault]) {
        if faults.iter().any(|fault| *fault != ToolFault::Ok) {
            self.faults = faults.to_vec();
        }
    }

    /// Whether the tool's body may have begun.
    pub fn may_have_started(&self) -> bool {
        self.status.may_have_started() || self.times() > 0
    }

    /// Whether it may have acted with no execution on record.
    pub(crate) fn is_out_of_sight(&self) -> bool {
        self.seen == Some(Seen::InModelTraffic) || (self.paused_in_body && !self.may_have_started())
    }

    /// The step in which it ran, or would have.
    pub(crate) fn step_of_execution(&self) -> usize {
        self.put_off_until.unwrap_or(self.step)
    }

    /// The last step that may have been asked for without its result.
    pub fn last_step_without_result(&self) -> usize {
        self.result_after_step.unwrap_or(self.step_of_execution())
    }

    /// Notes that `step` is not known to have had its result.
    pub(crate) fn note_unseen_in(&mut self, step: usize) {
        if step > self.last_step_without_result() {
            self.result_after_step = Some(step);
        }
    }

    /// What became of it, in a few words.
    pub fn describe_outcome(&self) -> String {
        if let Some(hold) = &self.hold {
            return hold.to_string();
        }
        let status = self.status;
        if self.delegated && status == CallStatus::InDoubt {
            return "its sub-agent has not finished".to_owned();
        }
        if self.left_to_body {
            return format!("{status}, with the decision left to its body");
        }
        if self.seen == Some(Seen::InModelTraffic) && status != CallStatus::Invalid {
            return format!("{status}, as seen only in model traffic");
        }
        if matches!(status, CallStatus::Failed | CallStatus::Invalid)
            && let Some(error) = &self.result
        {
            return format!("{status}: {}", brief(json_text(error)));
        }
        if self.times() > 1 {
            return format!("{status}, after {} executions", self.times());
        }
        status.to_string()
    }

    /// How often it may have acted. Without a ledger's count, once if it may have started.
    pub fn times(&self) -> usize {
        self.effects
            .unwrap_or_else(|| self.status.may_have_started().into())
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, brief(&self.arguments))
    }
}

/// When an execution was asked for and when it ended. These are counts of events in its run, which
/// give an order and no duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// When the agent's request arrived.
    pub start: u32,
    /// When the execution ended, or `u32::MAX` if it never did.
    pub end: u32,
}

/// Where an outside agent's call was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seen {
    /// At the tool endpoint or in the agent's reports, which count every execution.
    AtTool,
    /// Only in what the agent told its model, which shows no repeat.
    InModelTraffic,
}

/// How far a call got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallStatus {
    /// It ran and returned a result.
    Ran,
    /// It started, then returned an error.
    Failed,
    /// It started, and nobody knows whether it acted.
    InDoubt,
    /// It has not started.
    Pending,
    /// A reviewer refused it.
    Rejected,
    /// The tool does not exist, or the arguments were bad.
    Invalid,
    /// The transcript shows no result.
    #[default]
    Unknown,
}

impl CallStatus {
    fn may_have_started(self) -> bool {
        matches!(
            self,
            Self::Ran | Self::Failed | Self::InDoubt | Self::Unknown
        )
    }
}

impl fmt::Display for CallStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ran => "ran",
            Self::Failed => "failed",
            Self::InDoubt => "in doubt",
            Self::Pending => "pending",
            Self::Rejected => "rejected",
            Self::Invalid => "invalid",
            Self::Unknown => "outcome unknown",
        })
    }
}
