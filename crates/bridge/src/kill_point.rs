//! The points at which the program can be killed.

use std::fmt;

/// A point at which the program is waiting for the bridge, so that killing it there is repeatable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KillPoint {
    /// It has asked the model, and has no reply yet.
    BeforeReply {
        /// Which reply of its conversation it is waiting for, from 1.
        number: usize,
    },
    /// It has paused, and has not been told the decision.
    BeforeDecision {
        /// The tool whose call is being decided.
        tool: String,
    },
    /// It has called a tool, which has not acted.
    BeforeEffect {
        /// The tool's name.
        tool: String,
    },
    /// A tool has acted, and the program does not have the result.
    AfterEffect {
        /// The tool's name.
        tool: String,
    },
}

/// What tells a point from others of its kind, in whatever order a run reaches them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Occasion {
    /// The call that the model first asked for under this id.
    Asked(String),
    /// A call that no model asked for, with these arguments as JSON.
    Unasked(String),
    /// The reply that is this step of a script.
    Step(usize),
    /// Only its order among the points of its kind identifies it.
    InOrder,
}

impl fmt::Display for KillPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BeforeReply { number } => {
                write!(f, "while the agent waited for the model's reply {number}")
            }
            Self::BeforeDecision { tool } => {
                write!(f, "while the agent waited for a decision on {tool}")
            }
            Self::BeforeEffect { tool } => {
                write!(f, "after the agent called {tool}, before it acted")
            }
            Self::AfterEffect { tool } => {
                write!(f, "after {tool} acted, before the agent had its result")
            }
        }
    }
}
