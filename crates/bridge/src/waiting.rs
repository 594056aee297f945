//! What a program says of a call that waits for a person.

use dryturn_trajectory::ReviewChoice;
use serde::Deserialize;
use serde_json::{Map, Value};

/// A call on which the program has paused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Waiting {
    pub(crate) name: String,
    pub(crate) arguments: Map<String, Value>,
    /// The model's id for the call.
    pub(crate) id: Option<String>,
    /// The agent that makes it.
    pub(crate) agent: Option<String>,
    /// The decisions that the program can act on.
    pub(crate) allowed: Option<Vec<ReviewChoice>>,
}

impl Waiting {
    /// A call of which only the tool and the arguments are known.
    pub(crate) fn new(tool: &str, arguments: Map<String, Value>) -> Self {
        Self {
            name: tool.to_owned(),
            arguments,
            id: None,
            agent: None,
            allowed: None,
        }
    }
}
