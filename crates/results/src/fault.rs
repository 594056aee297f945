//! The fault that a search injected in one run.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The fault that a search injected in one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FaultInfo {
    /// Its name in a scenario file, such as `lose_result` or `429`.
    pub name: String,
    /// The execution or the model request that had it, in words.
    pub place: String,
    /// What became of the run.
    pub ending: FaultEnding,
    /// The tool that had it, if that is the agent's own. No fault reaches a retry inside its body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_tool: Option<String>,
    /// The `idempotent` tools that it made act again, and whose effects nothing showed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub taken_on_trust: Vec<String>,
}

/// What became of a run that had a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FaultEnding {
    /// The agent went on past it.
    WentOn,
    /// The last turn failed.
    GaveUp,
    /// A call waits for a person to find out whether it acted.
    LeftInDoubt,
}

impl FaultInfo {
    /// The name under which the live run at this point of a sweep is recorded.
    pub fn name_of_run(point: usize) -> String {
        format!("fault-{point}")
    }

    /// The fault of this name, at `place`.
    pub fn new(name: impl Into<String>, place: impl Into<String>, ending: FaultEnding) -> Self {
        Self {
            name: name.into(),
            place: place.into(),
            ending,
            own_tool: None,
            taken_on_trust: Vec::new(),
        }
    }
}

impl fmt::Display for FaultInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.name, self.place)
    }
}
