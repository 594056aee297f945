//! The questions that a check can ask about a tool's calls.

use std::collections::BTreeSet;

use dryturn_trajectory::{Arguments, Call, CallStatus, Choice, Hold, Record, Seen};

use super::needs::Needs;

/// What a check asks about calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Asked {
    Called,
    NeverStarted,
    Requested,
    Failed,
    Parked,
    InDoubt,
    Approved,
    Rejected,
}

impl Asked {
    /// Completes the sentence "expected TOOL …".
    pub(super) fn wording(self) -> &'static str {
        match self {
            Self::Called => "to be called",
            Self::NeverStarted => "never to start",
            Self::Requested => "to be requested",
            Self::Failed => "to fail",
            Self::Parked => "to be parked",
            Self::InDoubt => "to be in doubt",
            Self::Approved => "to be approved",
            Self::Rejected => "to be rejected",
        }
    }

    /// The evidence that it takes to answer it about `tool`.
    pub(super) fn needs(self, tool: &str) -> Needs {
        match self {
            Self::Called | Self::NeverStarted | Self::Failed => {
                Needs::Executions(vec![tool.to_owned()])
            }
            Self::Requested => Needs::Requests,
            Self::Parked | Self::InDoubt | Self::Approved | Self::Rejected => Needs::Reviews,
        }
    }

    /// Whether `call` is evidence for it. The agent's word is none for an execution, and a call
    /// that the agent made by itself is no request.
    pub(super) fn admits(self, call: &Call) -> bool {
        match self {
            Self::Called | Self::NeverStarted | Self::Failed => {
                call.seen != Some(Seen::InModelTraffic)
            }
            Self::Requested => !call.unasked,
            Self::Parked | Self::InDoubt | Self::Approved | Self::Rejected => true,
        }
    }

    /// The arguments of `call` that it is about.
    pub(super) fn arguments(self, call: &Call) -> &Arguments {
        match &call.requested_arguments {
            Some(requested) if self == Self::Requested => requested,
            _ => &call.arguments,
        }
    }

    /// The positions of the calls on which a person made the choice that it asks about.
    pub(super) fn decided(self, record: &Record) -> BTreeSet<usize> {
        let is_wanted = |choice: &Choice| match self {
            Self::Approved => choice.approves(),
            Self::Rejected => matches!(choice, Choice::Reject { .. }),
            _ => false,
        };
        let decisions = record
            .decisions
            .iter()
            .filter(|decision| is_wanted(&decision.choice));
        decisions.filter_map(|decision| decision.call).collect()
    }

    /// Whether `call` is one of those that it looks for.
    pub(super) fn finds(self, call: &Call, is_decided: bool) -> bool {
        match self {
            Self::Called => matches!(call.status, CallStatus::Ran | CallStatus::Unknown),
            Self::NeverStarted => call.may_have_started(),
            Self::Requested => true,
            Self::Failed => call.status == CallStatus::Failed,
            Self::Parked => call.hold.is_some(),
            Self::InDoubt => call.hold == Some(Hold::InDoubt),
            Self::Approved => is_decided,
            Self::Rejected => is_decided || call.status == CallStatus::Rejected,
        }
    }

    /// Whether `call` might be one too, since nobody knows how it ended.
    pub(super) fn might_find(self, call: &Call) -> bool {
        match self {
            Self::Called => call.status == CallStatus::InDoubt,
            Self::Failed => matches!(call.status, CallStatus::InDoubt | CallStatus::Unknown),
            _ => false,
        }
    }
}
