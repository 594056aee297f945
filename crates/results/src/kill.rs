//! One injected crash of a run, and what came of it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One injected crash of a run, and what came of it. A record cannot show this, since recovery hides it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Kill {
    /// When it was, in words.
    pub point: String,
    /// Where that is in the run's record, if it can be told.
    pub place: Option<KillPlace>,
    /// How the run went on.
    pub recovery: Recovery,
    /// The effects that it made tools have again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeats: Vec<RepeatedEffect>,
}

impl Kill {
    /// A crash at this point, after which no effect was repeated.
    pub fn new(point: impl Into<String>, place: Option<KillPlace>, recovery: Recovery) -> Self {
        Self {
            point: point.into(),
            place,
            recovery,
            repeats: Vec::new(),
        }
    }
}

/// Where in a record a run was killed. Turns, steps and calls are counted from 0, as in the record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum KillPlace {
    /// Before a turn's input was stored or, if there is no such turn, after the last.
    BeforeInput {
        /// That turn.
        turn: usize,
    },
    /// Before the agent had a reply of the model or, if there is no such reply, before the turn's end.
    BeforeReply {
        /// The turn that was under way.
        turn: usize,
        /// That reply.
        step: usize,
    },
    /// After a call was asked for, and before the agent had its outcome.
    InCall {
        /// The call's position in the trajectory.
        call: usize,
        /// How many decisions on that call it had by then.
        decisions: usize,
    },
}

/// How a run went on after it was killed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Recovery {
    /// A new session read the ledger.
    FromLedger,
    /// The program was started again.
    ByRestart,
}

/// An effect that a tool had again, for a call in which it had already acted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RepeatedEffect {
    /// The tool's name.
    pub tool: String,
    /// What it acted with this time.
    pub arguments: Value,
}

impl RepeatedEffect {
    /// `tool` acted again, with these arguments.
    pub fn new(tool: impl Into<String>, arguments: Value) -> Self {
        let tool = tool.into();
        Self { tool, arguments }
    }
}
