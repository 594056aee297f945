//! The few ways in which an effect's rows differ from a conversation's.

use std::sync::Arc;

use dryturn_trajectory::{Timestamp, TurnState};

use super::CALL;
use crate::{Conversation, Effect, InvocationState as State, Ledger, Rows};

impl Ledger {
    /// A handle on the rows of an effect, which [`Ledger::conversation`] refuses to load.
    pub(super) fn effect_rows(&self, id: impl Into<Arc<str>>) -> Conversation {
        let mut rows = self.conversation(id);
        rows.is_effect = true;
        rows
    }
}

impl Rows {
    /// Ends an effect's turn in the commit that gives its call a result, since no reply will follow.
    pub(crate) fn end_settled_effect(&mut self) {
        let is_settled = self
            .invocations
            .get(CALL)
            .is_some_and(|call| match call.state {
                State::Ready | State::Held(_) => false,
                // The store adds a transactional call's result to the commit of its start.
                State::Started => call.effect == Effect::Transactional,
                _ => true,
            });
        if is_settled {
            self.set_state(TurnState::Completed { answer: None }, Timestamp::NEVER);
        }
    }

    /// Recovers an effect's call by its mode, if its worker's lease has ended.
    pub(super) fn recover_effect(&mut self, now: Timestamp) {
        if self.turn().is_some_and(|turn| turn.due <= now)
            && let Some(call) = self.invocations.get_mut(CALL)
        {
            call.recover();
            self.park_if_blocked(Timestamp::NEVER);
        }
    }
}
