//! What was seen of the world once the agent had stopped.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The outcome of looking at the world, by a query, a command or a judge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// What was asked.
    pub probe: Probed,
    /// What was seen, or why nothing could be.
    pub seen: Result<Value, String>,
}

/// What an observation is of. It is stored as `KIND: SUBJECT`, such as `sql: SELECT 1`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
#[non_exhaustive]
pub enum Probed {
    /// This query.
    Sql(String),
    /// This command.
    Command(String),
    /// What the async function of this name gave.
    Function(String),
    /// The golden in this file.
    Golden(String),
    /// A judge's grade on this criterion.
    Judge(String),
    /// How long the agent took.
    Latency,
    /// Something of a kind that this release does not know.
    Other(String),
}

impl From<String> for Probed {
    fn from(stored: String) -> Self {
        match stored.split_once(": ") {
            Some(("sql", query)) => Self::Sql(query.to_owned()),
            Some(("command", command)) => Self::Command(command.to_owned()),
            Some(("observe", name)) => Self::Function(name.to_owned()),
            Some(("golden", file)) => Self::Golden(file.to_owned()),
            Some(("judge", criterion)) => Self::Judge(criterion.to_owned()),
            None if stored == "latency_ms" => Self::Latency,
            _ => Self::Other(stored),
        }
    }
}

impl From<Probed> for String {
    fn from(probed: Probed) -> Self {
        probed.to_string()
    }
}

impl fmt::Display for Probed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sql(query) => write!(f, "sql: {query}"),
            Self::Command(command) => write!(f, "command: {command}"),
            Self::Function(name) => write!(f, "observe: {name}"),
            Self::Golden(file) => write!(f, "golden: {file}"),
            Self::Judge(criterion) => write!(f, "judge: {criterion}"),
            Self::Latency => f.write_str("latency_ms"),
            Self::Other(stored) => f.write_str(stored),
        }
    }
}
