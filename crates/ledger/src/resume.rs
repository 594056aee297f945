//! The rules for taking up a turn that failed on a model outage.
//!
//! Such a turn keeps its open calls as they are, until it is resumed, canceled or followed by another.

use dryturn_trajectory::{Choice, Timestamp, TurnFailure, TurnState};

use crate::error::Result;
use crate::{LedgerError, Rows, TurnRow};

impl TurnRow {
    pub(crate) fn can_resume(&self) -> bool {
        match &self.state {
            TurnState::Failed(failure) => {
                failure.reason == TurnFailure::MODEL_ERROR && !self.superseded
            }
            _ => false,
        }
    }
}

impl Rows {
    /// Whether the last turn failed on a model outage, and can be taken up again.
    pub fn can_resume(&self) -> bool {
        self.turn().is_some_and(TurnRow::can_resume)
    }

    pub(crate) fn resume(&mut self, by: &str, now: Timestamp) -> Result<()> {
        if !self.can_resume() {
            return Err(LedgerError::NotResumable);
        }
        self.log(Choice::Resume, None, by, now);
        self.set_state(TurnState::Queued, now);
        Ok(())
    }

    /// Ends the chance to resume the last turn. This is committed before the next turn is, because
    /// only a change to this turn's own row conflicts with someone who resumes it at the same time.
    pub(crate) fn supersede(&mut self) {
        self.close_open_calls();
        if let Some(turn) = self.turns.last_mut() {
            turn.superseded = true;
        }
    }
}
