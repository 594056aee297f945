//! The statements that both stores run, and how rows map to their columns.
//!
//! Every column is an integer or text. Whatever a user or a model wrote is stored as JSON, in which
//! no character is special to either database. Parameters are numbered in the order in which they
//! first appear, since that is how SQLite numbers `$` names.

mod delete;
pub(crate) mod read;
pub(crate) mod write;

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::LedgerError;
use crate::error::Result;

/// The schema version that this release writes.
const VERSION: i64 = 1;
/// In SQLite's dialect.
pub(crate) const SCHEMA: &str = include_str!("schema.sql");
pub(crate) const READ_VERSION: &str = "SELECT version FROM dryturn_schema";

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

/// Refuses a ledger that this release cannot read.
pub(crate) fn accept_version(found: i64) -> Result<()> {
    match found.cmp(&VERSION) {
        Ordering::Equal => Ok(()),
        // `opening` fills in the place.
        Ordering::Greater => Err(LedgerError::NewerVersion {
            place: String::new(),
            found,
            known: VERSION,
        }),
        Ordering::Less => Err(LedgerError::Database(format!(
            "no release wrote schema version {found}"
        ))),
    }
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
