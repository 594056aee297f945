//! What a scenario makes go wrong with one execution of a tool.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What befalls one execution of a tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ToolFault {
    /// Nothing goes wrong.
    #[default]
    Ok,
    /// It gives an error before it acts.
    Fail,
    /// It acts, and then the caller sees a timeout or a dropped connection.
    LoseResult,
    /// It never acts or answers.
    Hang,
}

impl ToolFault {
    /// Whether the tool's body runs.
    pub fn lets_it_act(self) -> bool {
        matches!(self, Self::Ok | Self::LoseResult)
    }

    /// Completes the sentence "the execution …".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Ok => "had no fault",
            Self::Fail => "failed before it acted",
            Self::LoseResult => "acted, and its result was lost",
            Self::Hang => "never acted or answered",
        }
    }
}

/// Its name in a scenario file.
impl fmt::Display for ToolFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ok => "ok",
            Self::Fail => "fail",
            Self::LoseResult => "lose_result",
            Self::Hang => "hang",
        })
    }
}
