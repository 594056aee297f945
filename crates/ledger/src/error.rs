//! What can go wrong.

use dryturn_trajectory::{Decision, Timestamp};

/// The ledger refused or failed. Either way it stored nothing of the change.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LedgerError {
    /// The place holds something else, or cannot be opened.
    #[error("{place} cannot be opened as a ledger: {cause}")]
    NotALedger {
        /// The file or server.
        place: String,
        /// What is wrong with it.
        cause: String,
    },
    /// A later release wrote it.
    #[error(
        "{place} is a ledger of version {found}, and this release reads up to \
         version {known}; upgrade dryturn to open it"
    )]
    NewerVersion {
        /// The file or server.
        place: String,
        /// Its schema version.
        found: i64,
        /// The newest that this release knows.
        known: i64,
    },
    /// The turn changed after it was read. Only a [`Store`](crate::Store) returns this.
    #[error("the turn was changed by someone else")]
    Conflict,
    /// A worker is running the turn.
    #[error("another worker holds this turn")]
    Held {
        /// When its lease ends, unless it is renewed.
        until: Timestamp,
    },
    /// The turn was taken over or canceled.
    #[error("this worker no longer holds the turn")]
    LeaseLost,
    /// No conversation has this id, or the one that this handle held has been deleted.
    #[error("there is no conversation {0:?}")]
    NoSuchConversation(String),
    /// The call at this position does not exist, was never held, or its turn was canceled.
    #[error("call {0} is not waiting for a decision")]
    NotWaiting(usize),
    /// That kind of decision is not on offer. The text says what is, and the pause stays open.
    #[error("{0}")]
    NotAllowed(String),
    /// The edited arguments do not fit the tool. The text says why, and the pause stays open.
    #[error("the edit is invalid: {0}")]
    InvalidEdit(String),
    /// The answer does not fit the question. The text says why, and the pause stays open.
    #[error("{0}")]
    InvalidAnswer(String),
    /// The last turn is not parked for its budget, so there is none to raise.
    #[error("no turn is waiting for a higher budget")]
    NotOverBudget,
    /// The new totals would not let the turn go on. The text says why, and the turn stays parked.
    #[error("{0}")]
    InvalidBudget(String),
    /// The last turn has not failed on a model outage, or was canceled since.
    #[error(
        "only a turn that failed as model_error can be resumed, until it is canceled or another begins"
    )]
    NotResumable,
    /// The handle is held to a pause that is over.
    #[error("that pause is over; look again at what waits now")]
    PauseOver,
    /// The last turn is over, so it cannot be canceled.
    #[error("there is no open turn to cancel")]
    TurnOver,
    /// The last turn is not over, so the conversation cannot be deleted.
    #[error("the conversation's last turn is not over; cancel it first")]
    TurnOpen,
    /// Someone else was first.
    #[error("the call was already {} by {}", .0.choice, .0.by)]
    AlreadyDecided(Box<Decision>),
    /// The decision came too late, and the turn has failed.
    #[error("the time for a decision has passed")]
    Expired,
    /// The transition is not one that the rows allow.
    #[error("{0}")]
    Illegal(String),
    /// The database failed.
    #[error("the ledger's database failed: {0}")]
    Database(String),
}

impl LedgerError {
    /// Whether the request does not fit where the conversation stands. Otherwise the fault is with
    /// the store, or with a worker's lease.
    pub fn is_refusal(&self) -> bool {
        !matches!(
            self,
            Self::NotALedger { .. }
                | Self::NewerVersion { .. }
                | Self::Database(_)
                | Self::Conflict
                | Self::Held { .. }
                | Self::LeaseLost
        )
    }
}

pub(crate) type Result<T, E = LedgerError> = std::result::Result<T, E>;

pub(crate) fn illegal<T>(why: impl Into<String>) -> Result<T> {
    Err(LedgerError::Illegal(why.into()))
}
