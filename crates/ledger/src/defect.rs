//! Telling SQL that is broken from SQL that the database refused for its data.

use crate::table::{MAX_MIB, MAX_ROWS};

/// A failure that lies with a [`Work`](crate::Work)'s SQL. A broken constraint is not one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Defect {
    /// The database cannot prepare it, as when it names a missing table. The text says why.
    Invalid(String),
    /// It holds no statement.
    Empty,
    /// It has this parameter, such as `:id`, and no argument has that name.
    NoArgument(String),
    /// Its rows are too many, or too large, to return.
    TooLarge,
}

impl std::fmt::Display for Defect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Invalid(why) => f.write_str(why),
            Self::Empty => f.write_str("there is no statement to run"),
            Self::NoArgument(parameter) => write!(f, "there is no argument for `{parameter}`"),
            Self::TooLarge => write!(
                f,
                "it gave more than the limit of {MAX_ROWS} rows or {MAX_MIB} MiB"
            ),
        }
    }
}

/// Why work has no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum WorkError {
    #[error(transparent)]
    Defect(#[from] Defect),
    #[error("{0}")]
    Failed(String),
}

impl From<String> for WorkError {
    fn from(why: String) -> Self {
        Self::Failed(why)
    }
}
