//! What the first stage leaves for the others.

use std::time::Duration;

use dryturn_hitl::{Driver, Session};
use dryturn_results::Failure;
use dryturn_trajectory::Record;

use super::error::RunError;
use crate::subject::Findings;

/// What came of letting the subject act. It has stopped by now, with all that it started.
#[derive(Default)]
pub(super) struct Acted {
    /// All that happened or, if the run broke off, as much as could still be read.
    pub(super) record: Record,
    /// Why the run broke off, if it did.
    pub(super) error: Option<RunError>,
    /// What the world was told had gone wrong. Any of it breaks the run too.
    pub(super) faults: Vec<String>,
    /// The parts of the scenario that never happened.
    pub(super) unplayed: Vec<Failure>,
    pub(super) findings: Findings,
    /// How long the subject took.
    pub(super) latency: Duration,
    /// The closed session. What it owns, such as a database, may be what a check looks at.
    pub(super) session: Option<Driver<Box<dyn Session>>>,
}

impl Acted {
    /// Whether the run broke off, so that only its `always` checks are tried.
    pub(super) fn is_broken(&self) -> bool {
        self.error.is_some() || !self.faults.is_empty()
    }
}
