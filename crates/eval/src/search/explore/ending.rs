//! What is left of an explored run once it is over.

use dryturn_explore::Trace;
use dryturn_results::{Failure, FailureKind, RunResult};

use super::tally::Counts;
use crate::checks::Check;
use crate::search::point_in_call::PointInCall;

#[derive(Default)]
pub(super) struct Ending {
    /// Its conversation, if it had a player and began.
    pub(super) trace: Option<Trace>,
    pub(super) counts: Counts,
    /// The errors about tools that the scenario names and that it did not show.
    pub(super) unknown_tools: Vec<Failure>,
    /// The tools that it was not let call.
    pub(super) withheld: Vec<String>,
    /// It has none if it passed.
    pub(super) failed: Option<Box<Failed>>,
}

/// A run that did not pass.
#[derive(Clone)]
pub(super) struct Failed {
    pub(super) run: RunResult,
    pub(super) cause: Cause,
    /// Where it had a crash or a fault, if it had one.
    pub(super) point: Option<PointInCall>,
}

/// Why a run did not pass. A shrunk run must have the same cause.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    /// The check at this position missed.
    Check(usize),
    /// A standing rule was broken.
    Rule,
    /// A tool is broken, or a check could not tell.
    Error,
    /// An error that is too slow or too risky to meet often: it timed out, was lost, or met a tool
    /// that is withheld.
    CutShort,
}

impl Cause {
    /// The cause of the first miss among `failures`.
    pub(super) fn of(failures: &[Failure], checks: &[Check]) -> Self {
        let Some(miss) = failures.iter().find(|it| it.kind == FailureKind::Miss) else {
            return Self::Error;
        };
        match checks.iter().position(|check| is_of(miss, check)) {
            Some(position) => Self::Check(position),
            None => Self::Rule,
        }
    }
}

/// Whether `failure` is one of `check`.
pub(super) fn is_of(failure: &Failure, check: &Check) -> bool {
    failure.place == check.place && failure.expected == Some(check.to_string())
}
