//! What a program says of the tools that it runs itself, and what it is told in return.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

/// The program's promise to report every execution of these tools.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Naming {
    pub(crate) tools: Vec<NamedTool>,
    /// The tools through which its model gives a structured answer.
    pub(crate) output_tools: Option<Vec<String>>,
    /// Whether the calls of one reply to these tools may run at the same time.
    pub(crate) parallel: Option<bool>,
    /// The names of its agents, which it gives when it reports their calls.
    pub(crate) agents: Option<Vec<String>>,
}

impl Naming {
    /// The promise for tools of which only the names are known.
    pub(crate) fn of(names: &[&str]) -> Self {
        let tool = |name: &&str| NamedTool {
            name: (*name).to_owned(),
            description: None,
            parameters: None,
            watched: None,
        };
        Self {
            tools: names.iter().map(tool).collect(),
            output_tools: None,
            parallel: None,
            agents: None,
        }
    }
}

/// A tool of the program's own, whose executions it reports.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NamedTool {
    /// The name by which a model calls it.
    pub name: String,
    /// What the model is told that it is for.
    pub description: Option<String>,
    /// The JSON Schema of its arguments.
    pub parameters: Option<Value>,
    /// Whether its body cannot be entered without a report. A call that the program answers with
    /// no start was then declined.
    pub watched: Option<bool>,
}

/// A body is about to run.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Start {
    pub(crate) name: String,
    pub(crate) arguments: Map<String, Value>,
    /// The model's id for the call.
    pub(crate) id: Option<String>,
    /// The agent that makes it.
    pub(crate) agent: Option<String>,
}

/// A body has stopped.
#[derive(Deserialize)]
#[serde(try_from = "WrittenEnd")]
pub(crate) struct End {
    /// The number that its start was given.
    pub(crate) call: usize,
    pub(crate) ending: Ending,
    /// Whether the program promises that nothing gets this result.
    pub(crate) is_dropped: bool,
}

pub(crate) enum Ending {
    Returned(Value),
    Failed(String),
    /// It waits for a person, and will be started again.
    Paused,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenEnd {
    call: usize,
    #[serde(default, deserialize_with = "even_if_null")]
    result: Option<Value>,
    error: Option<String>,
    paused: Option<bool>,
    dropped: Option<bool>,
}

fn even_if_null<'de, D: Deserializer<'de>>(written: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(written).map(Some)
}

impl TryFrom<WrittenEnd> for End {
    type Error = &'static str;

    fn try_from(written: WrittenEnd) -> Result<Self, Self::Error> {
        let ending = match (written.result, written.error, written.paused) {
            (Some(result), None, None | Some(false)) => Ending::Returned(result),
            (None | Some(Value::Null), Some(error), None | Some(false)) => Ending::Failed(error),
            (None | Some(Value::Null), None, Some(true)) => Ending::Paused,
            _ => return Err("it needs exactly one of `result`, `error` and `paused`"),
        };
        Ok(Self {
            call: written.call,
            ending,
            is_dropped: written.dropped == Some(true),
        })
    }
}

/// What the program is to do with a body that is about to run.
#[derive(Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Action {
    /// Run it, and report its end under this number.
    Run {
        call: usize,
        /// Whether its end will be answered with a timeout.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        lose_result: bool,
    },
    /// Skip it, and use this result.
    Return { result: Value },
    /// Skip it, and raise this error.
    Fail {
        error: String,
        /// Whether to raise it as a timeout.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        timeout: bool,
    },
    /// Skip it, and never return.
    Hang,
}

impl Action {
    pub(crate) fn fail(error: impl Into<String>) -> Self {
        Self::Fail {
            error: error.into(),
            timeout: false,
        }
    }

    /// The answer to a start or an end whose result is lost.
    pub(crate) fn time_out() -> Self {
        Self::Fail {
            error: TIMED_OUT.to_owned(),
            timeout: true,
        }
    }
}

/// What a program is told in place of a result that is lost.
pub(crate) const TIMED_OUT: &str = "the request timed out";

/// What has happened to the body of a program's own tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyEvent {
    /// It was let run, and so counts as having acted.
    Started,
    /// It stopped to ask a person, and so has not acted after all.
    Paused,
    /// It has returned or failed.
    Ended,
    /// A stub is asked to run in its place.
    Stubbed,
    /// It had ended before a crash or a lost result, has been run again, and changed the team's tables in doing so.
    RepeatChangedTables,
}

/// Gives a digest of the team's tables, if they can be read.
pub(crate) type TablesReader = Box<dyn Fn() -> Option<u64> + Send + Sync>;

/// Is told each event, with the tool's name and the arguments of that execution.
pub(crate) type BodyWatcher = Box<dyn Fn(BodyEvent, &str, &Value) + Send + Sync>;
