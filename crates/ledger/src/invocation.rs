//! The legal transitions of one call.

use dryturn_messages::too_deep;
use dryturn_trajectory::{Choice, Hold, Resolution, Timestamp};
use serde_json::{Value, json};

use crate::error::{Result, illegal};
use crate::{
    Change, Effect, Ending, Execution, Invocation, InvocationState as State, ToolOutcome,
    WorkResult,
};

/// How often an idempotent call may time out or panic before it counts as failed.
const IDEMPOTENT_ATTEMPTS: usize = 3;

impl Invocation {
    pub(crate) fn start(&mut self, effect: Effect, now: Timestamp) {
        self.effect = effect;
        self.state = State::Started;
        self.executions.push(Execution {
            started_at: now,
            ending: None,
        });
    }

    fn end_execution(&mut self, ending: Ending) {
        if let Some(execution) = self.executions.last_mut() {
            execution.ending = Some(ending);
        }
    }

    fn set(&mut self, state: State, result: impl Into<Value>) {
        self.state = state;
        self.result = Some(result.into());
    }

    pub(crate) fn finish(&mut self, outcome: ToolOutcome) {
        let interruptions = self
            .executions
            .iter()
            .filter(|run| run.ending == Some(Ending::Interrupted))
            .count();
        let (ending, state, result) = match (outcome, self.effect) {
            // It has acted, so a result that could not be read back must not become a failure.
            (ToolOutcome::Returned(result), _) if too_deep(&result) => {
                let note = "It ran, but its result nests too deeply to be stored.";
                (Ending::Returned, State::Ran, note.into())
            }
            (ToolOutcome::Returned(result), _) => (Ending::Returned, State::Ran, result),
            (ToolOutcome::Failed(why) | ToolOutcome::Unknown(why), Effect::Transactional) => {
                (Ending::RolledBack, State::Failed, why.into())
            }
            (ToolOutcome::Failed(why), _) => (Ending::Failed, State::Failed, why.into()),
            (ToolOutcome::Unknown(why), Effect::AtMostOnce) => {
                (Ending::Interrupted, State::Held(Hold::InDoubt), why.into())
            }
            (ToolOutcome::Unknown(why), Effect::Idempotent)
                if interruptions + 1 < IDEMPOTENT_ATTEMPTS =>
            {
                (Ending::Interrupted, State::Ready, why.into())
            }
            (ToolOutcome::Unknown(why), Effect::Idempotent) => {
                let why = format!(
                    "{why}; it was tried {IDEMPOTENT_ATTEMPTS} times and may have taken effect"
                );
                (Ending::Interrupted, State::Failed, why.into())
            }
        };
        self.end_execution(ending);
        self.set(state, result);
    }

    pub(crate) fn delegate(&mut self) {
        if self.executions.is_empty() {
            self.state = State::Delegated;
        } else {
            // A deploy has made a sub-agent of a tool whose body may have acted.
            self.close();
        }
    }

    pub(crate) fn end_delegation(&mut self, result: WorkResult) {
        match result {
            Ok(result) => self.set(State::Ran, result),
            Err(why) => self.set(State::Failed, why),
        }
    }

    pub(crate) fn refuse(&mut self, why: String) {
        if self.executions.is_empty() {
            self.set(State::Invalid, why)
        } else {
            self.close()
        }
    }

    /// Deals with a call that was started by a worker who is gone.
    pub(crate) fn recover(&mut self) {
        if self.state != State::Started {
            return;
        }
        let (ending, state) = match self.effect {
            Effect::AtMostOnce => (Ending::Lost, State::Held(Hold::InDoubt)),
            Effect::Idempotent => (Ending::Lost, State::Ready),
            // Had its transaction committed, the call would have a result.
            Effect::Transactional => (Ending::RolledBack, State::Ready),
        };
        self.end_execution(ending);
        self.set(state, "its worker stopped before the result was stored");
    }

    pub(crate) fn apply(&mut self, choice: &Choice) -> Result<()> {
        match choice {
            Choice::Approve | Choice::Resolve(Resolution::Retry) => self.state = State::Ready,
            Choice::Resolve(Resolution::Ran { result }) if too_deep(result) => {
                return illegal("the value nests too deeply to be stored");
            }
            Choice::Edit { arguments } => {
                self.edited = Some(arguments.clone());
                self.state = State::Ready;
            }
            Choice::Reject { reason: None } => self.set(
                State::Rejected,
                "A reviewer rejected this call, so it did not run.",
            ),
            Choice::Reject {
                reason: Some(reason),
            } => {
                self.set(
                    State::Rejected,
                    format!("A reviewer rejected this call, so it did not run. Reason: {reason}"),
                );
            }
            Choice::Answer { selected, text } => {
                self.set(State::Ran, json!({"selected": selected, "text": text}))
            }
            Choice::Cancel => self.set(
                State::Ran,
                "The user declined to answer. Do not go on in this direction.",
            ),
            Choice::Resolve(Resolution::Ran { result }) => self.set(State::Ran, result.clone()),
            Choice::Resolve(Resolution::Failed { error }) => {
                self.set(State::Failed, error.as_str())
            }
            Choice::Resolve(Resolution::NeverActed) => {
                self.end_execution(Ending::NeverActed);
                self.state = State::Ready;
            }
            Choice::Resolve(Resolution::Abandon) | Choice::Expire | Choice::CancelTurn => {
                self.close()
            }
            Choice::RaiseBudget { .. } | Choice::Resume => {
                return illegal(format!("`{}` is for a turn, not a call", choice.kind()));
            }
        }
        Ok(())
    }

    /// Gives an open call its last state, so that the model's history has a result for it.
    pub(crate) fn close(&mut self) {
        self.recover();
        match self.state {
            State::Ready | State::Held(_) if self.executions.is_empty() => {
                self.set(State::Dropped, "The turn ended before this call could run.");
            }
            State::Ready | State::Held(_) => {
                self.set(
                    State::Abandoned,
                    "This call was interrupted and may have taken effect. Do not repeat it.",
                );
            }
            State::Delegated => self.set(
                State::Abandoned,
                "The turn ended before this sub-agent was done. What it had done stands.",
            ),
            _ => {}
        }
    }
}

impl Change {
    /// Puts the result of a transactional tool's work into the call that this change starts.
    pub fn settle(&mut self, result: &WorkResult) {
        if let Some(call) = self
            .invocations
            .iter_mut()
            .find(|call| call.state == State::Started)
        {
            call.finish(result.clone().into());
        }
    }
}
