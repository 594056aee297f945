//! The faults that a test gave the agent in place of its model's replies.

use dryturn_messages::ModelFault;
use serde::{Deserialize, Serialize};

use crate::TurnFailure;

/// One request to the model that got an injected fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InjectedFault {
    /// The position of the turn that it came in.
    pub turn: usize,
    /// The position of the reply that was asked for, as in [`Call::step`](crate::Call::step).
    pub step: usize,
    /// What came in place of that reply.
    pub fault: ModelFault,
    /// Whether the agent gave up on it, which failed the turn as `model_error`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gave_up: bool,
}

impl InjectedFault {
    /// A fault on which the agent has not given up.
    pub fn new(turn: usize, step: usize, fault: ModelFault) -> Self {
        Self {
            turn,
            step,
            fault,
            gave_up: false,
        }
    }

    /// The agent has had no reply since this fault, and has now failed so. Gives the turn's failure.
    /// An agent that names a reason of its own keeps it.
    pub fn give_up(&mut self, failure: TurnFailure) -> TurnFailure {
        let detail = match failure.reason.as_str() {
            TurnFailure::MODEL_ERROR => failure.detail,
            TurnFailure::EXCEPTION => {
                format!("after an injected {}: {}", self.fault, failure.detail)
            }
            _ => return failure,
        };
        self.gave_up = true;
        TurnFailure::new(TurnFailure::MODEL_ERROR, detail)
    }
}
