//! The error for a question that a record cannot answer.

/// There is no verdict either way, as when the arguments to compare were not captured.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Undecidable(pub(crate) String);
