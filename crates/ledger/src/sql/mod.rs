//! The statements that both stores run, and how rows map to their columns.
//!
//! Every column is an integer or text. Whatever a user or a model wrote is stored as JSON, in which
//! no character is special to either database. Parameters are numbered in the order in which they
//! first appear, since that is how SQLite numbers `$` names.

mod delete;
pub(crate) mod read;
mod version;
pub(crate) mod write;

use std::borrow::Cow;

use crate::LedgerError;
pub(crate) use version::{READ_VERSION, Version};

/// A parameter's value.
#[derive(Debug)]
pub(crate) enum Cell<'a> {
    Int(Option<i64>),
    Text(Option<Cow<'a, str>>),
}

pub(crate) struct Statement<'a> {
    pub(crate) sql: &'static str,
    pub(crate) values: Vec<Cell<'a>>,
}

fn int(value: impl TryInto<i64>) -> Cell<'static> {
    Cell::Int(Some(value.try_into().unwrap_or(i64::MAX)))
}

fn text(value: &str) -> Cell<'_> {
    Cell::Text(Some(value.into()))
}

impl LedgerError {
    /// This error, as the reason that the ledger at `place` could not be opened.
    pub(crate) fn opening(self, place: String) -> Self {
        match self {
            Self::Database(cause) => Self::NotALedger { place, cause },
            Self::NewerVersion { found, known, .. } => Self::NewerVersion {
                place,
                found,
                known,
            },
            other => other,
        }
    }
}
