//! Why a run did not pass.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Place;

/// One reason why a run did not pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// Whether it is about the agent.
    pub kind: FailureKind,
    /// All of it, in a sentence.
    pub message: String,
    /// What was expected, if this is about a check or a rule.
    pub expected: Option<String>,
    /// What happened.
    pub happened: String,
    /// Whether it decides the scenario whatever the rate, as an `always` check does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub always: bool,
    /// Where the check, or else the scenario, was written.
    pub place: Place,
}

/// How a check, or a run, did not pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// It could not be tried here.
    Skip,
    /// The agent did something else.
    Miss,
    /// Something broke.
    Error,
}

impl Failure {
    /// A failure of any kind. `expected` completes the sentence "expected …".
    pub fn new(
        kind: FailureKind,
        place: &Place,
        expected: Option<String>,
        happened: impl Into<String>,
    ) -> Self {
        let happened = happened.into();
        let message = match &expected {
            Some(expected) => format!("expected {expected}, but {happened}"),
            None => happened.clone(),
        };
        Self {
            kind,
            message,
            expected,
            happened,
            always: false,
            place: place.clone(),
        }
    }

    /// The agent did something other than what was expected.
    pub fn miss(place: &Place, expected: impl Into<String>, happened: impl Into<String>) -> Self {
        Self::new(FailureKind::Miss, place, Some(expected.into()), happened)
    }

    /// Something broke.
    pub fn error(place: &Place, happened: impl fmt::Display) -> Self {
        Self::new(FailureKind::Error, place, None, happened.to_string())
    }

    /// The same failure, as one that no success rate forgives.
    #[must_use]
    pub fn always(self) -> Self {
        Self {
            always: true,
            ..self
        }
    }

    /// Adds to the end of what happened.
    pub fn append(&mut self, more: &str) {
        self.happened += more;
        self.message += more;
    }
}
