//! The durable rows. Each is identified by its conversation and its position there.

use std::sync::Arc;

use dryturn_messages::{Reply, ToolCall};
use dryturn_trajectory::{Decision, Hold, OverBudget, Timestamp, TurnState};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Effect, LedgerError, WorkResult};

/// What the id of an effect's rows begins with. Its key follows.
pub(crate) const EFFECT_ID_PREFIX: &str = "dryturn:once:";

/// A conversation's rows, or those from a [`Cursor`] on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// The conversation's own row, once it has a turn.
    pub header: Option<Header>,
    /// One for each user message.
    pub turns: Vec<TurnRow>,
    /// One for each model reply.
    pub steps: Vec<StepRow>,
    /// One for each call.
    pub invocations: Vec<Invocation>,
    /// The audit log.
    pub decisions: Vec<Decision>,
}

impl Rows {
    /// Positions index the rows, so a gap left by hand or by damage must be refused, not followed.
    pub(crate) fn verify(&self, from: Cursor) -> Result<(), LedgerError> {
        let mut turns = self.turns.iter().enumerate().skip(from.turn);
        let mut steps = self.steps.iter().enumerate().skip(from.step);
        let mut calls = self.invocations.iter().enumerate().skip(from.invocation);
        let whole = turns.all(|(at, turn)| turn.index == at && turn.first_step <= self.steps.len())
            && steps.all(|(at, step)| step.index == at && step.turn < self.turns.len())
            && calls.all(|(at, call)| call.index == at && call.step < self.steps.len());
        let follows_its_parent = |step: &StepRow| match step.parent {
            Some(parent) => self
                .invocations
                .get(parent)
                .is_some_and(|call| call.step < step.index),
            None => true,
        };
        if whole && self.steps.iter().skip(from.step).all(follows_its_parent) {
            Ok(())
        } else {
            Err(Self::damaged())
        }
    }

    pub(crate) fn damaged() -> LedgerError {
        LedgerError::Database("some of the conversation's rows are missing or damaged".to_owned())
    }
}

/// The first row of each kind to load. All before it are known and will never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// The first turn.
    pub turn: usize,
    /// The first step.
    pub step: usize,
    /// The first invocation.
    pub invocation: usize,
    /// The first decision.
    pub decision: usize,
}

/// The row of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// Unique even where ids are used again, as in a new database. Idempotency keys start with it.
    pub key: String,
    /// Whatever the application stamped on it.
    pub metadata: Value,
}

/// The row of a turn.
#[derive(Clone, Debug, PartialEq)]
pub struct TurnRow {
    /// Its position.
    pub index: usize,
    /// The user's message.
    pub input: Arc<str>,
    /// When it was sent.
    pub started_at: Timestamp,
    /// The position of its first step.
    pub first_step: usize,
    /// Where it stands.
    pub state: TurnState,
    /// When its lease ends if it is running, or its decisions expire if it is parked.
    pub due: Timestamp,
    /// Identifies the claim that it is running under.
    pub holder: Option<String>,
    /// Whether it is to end as soon as its running call has.
    pub canceling: bool,
    /// For how many milliseconds workers have run it.
    pub worked_ms: u64,
    /// Its budget and its spending, while that is why it is parked.
    pub over_budget: Option<Box<OverBudget>>,
    /// Whether it failed on a model outage, and a new message or a cancellation has ended the chance to resume it.
    pub superseded: bool,
    /// The number of changes that it has had, from 1.
    pub revision: u64,
}

/// The row of a model reply.
#[derive(Clone, Debug, PartialEq)]
pub struct StepRow {
    /// Its position.
    pub index: usize,
    /// Its turn.
    pub turn: usize,
    /// For a sub-agent's reply, the position of the call that gave it its task.
    pub parent: Option<usize>,
    /// The reply without its calls, which are the step's invocations.
    pub reply: Reply,
}

/// The row of a call, with those of its executions.
#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    /// Its position.
    pub index: usize,
    /// Its step.
    pub step: usize,
    /// What the model asked for.
    pub call: ToolCall,
    /// What a reviewer replaced the arguments with.
    pub edited: Option<Value>,
    /// The promise under which it runs.
    pub effect: Effect,
    /// Where it stands.
    pub state: InvocationState,
    /// Its result, or the reason that it has none.
    pub result: Option<Value>,
    /// One for each start of the tool's body.
    pub executions: Vec<Execution>,
}

impl Invocation {
    /// The arguments that it runs with.
    pub fn arguments(&self) -> Option<&Value> {
        self.edited
            .as_ref()
            .or_else(|| self.call.arguments.object().ok())
    }

    /// Whether it may have acted already, and is due to run again only because it was idempotent.
    pub fn repeats_unasked(&self) -> bool {
        self.effect == Effect::Idempotent && !self.executions.is_empty()
    }

    /// What it waits for a person to do.
    pub fn hold(&self) -> Option<&Hold> {
        match &self.state {
            InvocationState::Held(hold) => Some(hold),
            _ => None,
        }
    }
}

/// Where a call stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InvocationState {
    /// Cleared to run.
    Ready,
    /// Waiting for a person.
    Held(Hold),
    /// Its body has begun.
    Started,
    /// A sub-agent is working on it. A crash leaves it so, since all that work is in the rows.
    Delegated,
    /// It has a result.
    Ran,
    /// It has an error.
    Failed,
    /// A reviewer refused it.
    Rejected,
    /// The tool does not exist, or the arguments were bad.
    Invalid,
    /// It was left in doubt for good.
    Abandoned,
    /// Its turn ended before it could run.
    Dropped,
}

/// One start of a tool's body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// When it began.
    pub started_at: Timestamp,
    /// How it ended, if it has.
    pub ending: Option<Ending>,
}

/// How an execution ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// With a result.
    Returned,
    /// With an error.
    Failed,
    /// With an error, and its writes were undone.
    RolledBack,
    /// By a timeout, a panic or a signal.
    Interrupted,
    /// Its worker was lost.
    Lost,
    /// Its worker was lost, and someone has found that it had not acted.
    NeverActed,
}

/// What came of running a tool's body.
#[derive(Clone, Debug, PartialEq)]
pub enum ToolOutcome {
    /// A result.
    Returned(Value),
    /// An error.
    Failed(String),
    /// Neither, for this reason, so it may or may not have acted.
    Unknown(String),
}

impl From<WorkResult> for ToolOutcome {
    fn from(result: WorkResult) -> Self {
        result.map_or_else(Self::Failed, Self::Returned)
    }
}

/// Rows to be written together or not at all.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// The conversation's id.
    pub conversation: Arc<str>,
    /// The conversation's [`key`](Header::key). Unless the change has a `header`, it must be the stored one.
    pub key: String,
    /// The conversation's row, with its first turn.
    pub header: Option<Header>,
    /// The turn. At revision 1 it must not exist yet; otherwise it must be stored at the one before.
    pub turn: TurnRow,
    /// New steps.
    pub steps: Vec<StepRow>,
    /// New and changed invocations.
    pub invocations: Vec<Invocation>,
    /// New decisions, each with its position.
    pub decisions: Vec<(usize, Decision)>,
}

impl Change {
    /// Whether it belongs to an effect of [`Ledger::once`](crate::Ledger::once), and not to a conversation.
    pub fn is_effect(&self) -> bool {
        self.conversation.starts_with(EFFECT_ID_PREFIX)
    }
}
