//! What is said on the program's stdin and stdout.

use dryturn_trajectory::{Choice, TurnFailure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::waiting::Waiting;

/// What a program speaks on stdin and stdout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    /// It reads one input to its end, writes its answer, and exits with 0.
    #[default]
    Text,
    /// One JSON object to a line, for several turns, pauses and decisions.
    Jsonl,
}

/// A line to the program.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum ToProgram<'a> {
    Input { text: &'a str },
    Decision(&'a Choice),
    Decisions { decisions: &'a [Choice] },
}

/// A line from the program.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum FromProgram {
    Answer {
        text: Option<String>,
        data: Option<Value>,
    },
    Review(Waiting),
    Reviews {
        calls: Vec<Waiting>,
    },
    /// The arguments of `ask_user`.
    Question(Map<String, Value>),
    Failed(TurnFailure),
    /// It is no line: the program has exited with a code of its own other than 0, as this says.
    #[serde(skip)]
    Exited(String),
    /// It is no line: a service has replied with an error status, or has exited with a code of its
    /// own in place of a reply, as this says.
    #[serde(skip)]
    Unanswered(String),
}

/// A line that a program writes once its input is closed.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum AfterTheEnd {
    /// The names of all the work that it has yet to finish.
    Pending { work: Vec<String> },
}
