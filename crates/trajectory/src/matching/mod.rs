//! Matching a trajectory against the calls that were expected.

mod diff;
mod expected;
mod groups;
mod mismatch;
mod pairs;
mod rules;
mod verdict;

pub use expected::{Expected, ExpectedCall};
pub use mismatch::{Fault, Mismatch};
pub use rules::{CallsSeen, Mode, Parallel, Rules};

/// There is no verdict either way, as when the arguments to compare were not captured.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Undecidable(pub(crate) String);
