//! Deleting a conversation.

use crate::error::Result;
use crate::{Conversation, LedgerError};

/// A conversation to remove with all its rows, if it is still as it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deletion {
    /// Its id.
    pub conversation: String,
    /// Its [`key`](crate::Header::key).
    pub key: String,
    /// The position of its last turn.
    pub turn: usize,
    /// That turn's revision.
    pub revision: u64,
}

impl Conversation {
    /// Removes the conversation and all its rows, the audit log included, in one transaction.
    ///
    /// It is [`LedgerError::TurnOpen`] while the last turn is queued, running or parked:
    /// [`cancel`](Self::cancel) that first. Afterwards, each handle that had loaded the conversation
    /// gets [`LedgerError::NoSuchConversation`], even once a new handle has used the id again.
    pub async fn delete(&mut self) -> Result<()> {
        loop {
            self.refresh().await?;
            let deletion = self.deletion()?;
            match self.ledger.store.delete(deletion).await {
                Err(LedgerError::Conflict) => {}
                Err(error) => return Err(error),
                Ok(()) => {
                    self.drop_rows();
                    return Ok(());
                }
            }
        }
    }

    fn deletion(&self) -> Result<Deletion> {
        let (Some(header), Some(turn)) = (&self.rows.header, self.rows.turn()) else {
            return Err(self.missing());
        };
        if !turn.state.is_final() {
            return Err(LedgerError::TurnOpen);
        }
        Ok(Deletion {
            conversation: self.id().to_owned(),
            key: header.key.clone(),
            turn: turn.index,
            revision: turn.revision,
        })
    }
}
