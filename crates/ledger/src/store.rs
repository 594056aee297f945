//! What the ledger needs from a database.

use async_trait::async_trait;
use dryturn_trajectory::{Timestamp, TurnState};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::{Change, Cursor, Deletion, Rows, Work, WorkResult};

/// Keeps rows. It knows none of the rules about them.
#[async_trait]
pub trait Store: Send + Sync {
    /// Which database it is, and so which of a tool's bodies it runs.
    fn dialect(&self) -> Dialect;

    /// A conversation's rows from `from` on, all as of one moment.
    async fn load(&self, conversation: &str, from: Cursor) -> Result<Rows>;

    /// Writes `change` atomically and durably, or returns
    /// [`Conflict`](crate::LedgerError::Conflict) if the turn is not at the revision before it.
    async fn commit(&self, change: Change) -> Result<()>;

    /// Does `work` and commits `change` in one transaction, after passing the work's result to
    /// [`Change::settle`]. Work that fails is undone, and the change is committed all the same. On
    /// a conflict neither is.
    async fn transact(&self, change: Change, work: Work) -> Result<WorkResult>;

    /// Does `work` on the application's own tables, in a transaction of its own.
    async fn work(&self, work: Work) -> Result<WorkResult>;

    /// Removes all of a conversation's rows atomically and durably, or returns
    /// [`Conflict`](crate::LedgerError::Conflict) if it is no longer as `deletion` describes it.
    async fn delete(&self, deletion: Deletion) -> Result<()>;

    /// Turns that are not over, in the order of [`OpenTurn`].
    async fn search(&self, search: Search) -> Result<Vec<OpenTurn>>;
}

/// A kind of database.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is its name")]
#[non_exhaustive]
pub enum Dialect {
    Sqlite,
    Postgres,
}

/// A turn that is not over. They are ordered by `due`, then by conversation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct OpenTurn {
    /// Its [`due`](crate::TurnRow::due).
    pub due: Timestamp,
    /// Its conversation's id.
    pub conversation: String,
}

/// The kinds of open turn. Each number is stored in the column `parked`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Listing {
    /// A conversation's turn that is queued or running.
    Runnable = 0,
    /// A conversation's turn that is parked.
    Parked = 1,
    /// The turn of an unfinished effect of [`Ledger::once`](crate::Ledger::once).
    Effects = 2,
    /// A conversation's turn that failed on a model outage, and can be resumed.
    Resumable = 3,
}

impl Change {
    /// Where a search finds its turn from now on. One that is over for good is found nowhere.
    pub fn listing(&self) -> Option<Listing> {
        match &self.turn.state {
            _ if self.turn.can_resume() => Some(Listing::Resumable),
            state if state.is_final() => None,
            _ if self.is_effect() => Some(Listing::Effects),
            TurnState::Parked => Some(Listing::Parked),
            _ => Some(Listing::Runnable),
        }
    }
}

/// Which open turns to find.
#[derive(Clone, Debug)]
pub struct Search {
    /// Which kind.
    pub listing: Listing,
    /// Only those due by then.
    pub due_by: Timestamp,
    /// Only those that come after this one.
    pub after: Option<OpenTurn>,
    /// At most so many.
    pub limit: usize,
}
