//! Why an effect has no result.

use serde_json::Value;

use crate::{Effect, LedgerError};

/// Why a call on a [`Once`](crate::Once) gives no result.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OnceError {
    /// The effect failed, now or earlier. It is not run again under this key.
    #[error("the effect failed: {0}")]
    Failed(String),
    /// It was interrupted for this reason, and someone must find out whether it acted.
    #[error("the effect is in doubt: {0}")]
    InDoubt(String),
    /// It may have acted, and is not run again under this key.
    #[error("the effect was abandoned: {0}")]
    Abandoned(String),
    /// The key belongs to another request. Nothing ran.
    #[error("the key was first used with other arguments or in another mode")]
    KeyReused {
        /// The arguments that it was first used with.
        arguments: Value,
        /// The mode that it was first used in.
        effect: Effect,
    },
    /// The key or the arguments cannot be stored. Nothing ran.
    #[error("{0}")]
    Invalid(String),
    /// Nothing is stored under the key.
    #[error("there is no effect with this key")]
    NoSuchKey,
    /// It cannot be resolved.
    #[error("the effect is not in doubt")]
    NotInDoubt,
    /// It cannot be abandoned.
    #[error("the effect is finished")]
    Finished,
    /// It cannot be forgotten.
    #[error("the effect is not finished; resolve or abandon it first")]
    Unfinished,
    /// The ledger refused or failed. If its database failed, the effect may have run: call again
    /// with the same key to find out.
    #[error(transparent)]
    Ledger(LedgerError),
}

impl From<LedgerError> for OnceError {
    fn from(error: LedgerError) -> Self {
        match error {
            LedgerError::NoSuchConversation(_) => Self::NoSuchKey,
            LedgerError::NotWaiting(_) => Self::NotInDoubt,
            LedgerError::TurnOver => Self::Finished,
            LedgerError::TurnOpen => Self::Unfinished,
            other => Self::Ledger(other),
        }
    }
}
