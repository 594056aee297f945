//! What people are asked, and what they decided.

use std::fmt;

use dryturn_text::{brief, listed};
use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Timestamp, TurnBudget};

/// Why a call waits for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Hold {
    /// It may not run until it is approved.
    Review {
        /// What the reviewer may choose.
        allowed: Vec<ReviewChoice>,
    },
    /// It is a question.
    Question,
    /// It started, and somebody must find out whether it acted.
    InDoubt,
}

impl Hold {
    /// Whether `choice` is of a kind that ends this hold; if not, what is on offer.
    pub fn admits(&self, choice: &Choice) -> Result<(), String> {
        let offered = match self {
            Self::Review { allowed } => allowed.iter().map(|choice| choice.kind()).collect(),
            Self::Question => vec!["answer", "cancel"],
            Self::InDoubt => vec!["resolve"],
        };
        if offered.contains(&choice.kind()) {
            return Ok(());
        }
        Err(format!(
            "`{}` is not allowed here; on offer: {}",
            choice.kind(),
            listed(offered)
        ))
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Review { .. } => "awaiting review",
            Self::Question => "awaiting an answer",
            Self::InDoubt => "in doubt",
        })
    }
}

/// A kind of choice that a tool may allow its reviewer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ReviewChoice {
    /// Run it as asked.
    Approve,
    /// Run it with other arguments.
    Edit,
    /// Do not run it.
    Reject,
}

impl ReviewChoice {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Approve, Self::Edit, Self::Reject];

    fn kind(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::Edit => "edit",
            Self::Reject => "reject",
        }
    }
}

/// What was decided about a call, or about a whole turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Choice {
    /// Run it as asked.
    #[serde(deserialize_with = "without_arguments")]
    Approve,
    /// Run it with other arguments.
    Edit {
        /// They replace the model's.
        arguments: Value,
    },
    /// Do not run it.
    Reject {
        /// What the model is told.
        reason: Option<String>,
    },
    /// The reply to a question.
    Answer {
        /// Values from among the options.
        selected: Vec<String>,
        /// Free text, or an answer that was not among the options.
        text: Option<String>,
    },
    /// Decline to answer a question.
    Cancel,
    /// Settle a call in doubt.
    Resolve(Resolution),
    /// Nobody decided in time.
    Expire,
    /// The whole turn was called off.
    CancelTurn,
    /// Let a turn that has used up its budget go on.
    RaiseBudget {
        /// The new totals for this turn. A limit that is left out stays as it is.
        budget: TurnBudget,
    },
    /// Take up a turn that failed on a model outage.
    Resume,
}

/// Arguments beside an approval would be ignored, and the call would run with the model's.
fn without_arguments<'de, D: Deserializer<'de>>(fields: D) -> Result<(), D::Error> {
    #[derive(Deserialize)]
    struct Fields {
        arguments: Option<IgnoredAny>,
    }
    match Fields::deserialize(fields)?.arguments {
        Some(_) => Err(de::Error::custom(
            "`approve` takes no `arguments`; to change them, use the kind `edit`",
        )),
        None => Ok(()),
    }
}

impl Choice {
    /// Its name in files and reports.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Approve => ReviewChoice::Approve.kind(),
            Self::Edit { .. } => ReviewChoice::Edit.kind(),
            Self::Reject { .. } => ReviewChoice::Reject.kind(),
            Self::Answer { .. } => "answer",
            Self::Cancel => "cancel",
            Self::Resolve(_) => "resolve",
            Self::Expire => "expire",
            Self::CancelTurn => "cancel_turn",
            Self::RaiseBudget { .. } => "raise_budget",
            Self::Resume => "resume",
        }
    }

    /// Whether it lets a gated call run.
    pub fn approves(&self) -> bool {
        matches!(self, Self::Approve | Self::Edit { .. })
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Approve => f.write_str("approved"),
            Self::Edit { arguments } => write!(f, "edited to {}", brief(arguments)),
            Self::Reject { reason: None } => f.write_str("rejected"),
            Self::Reject {
                reason: Some(reason),
            } => write!(f, "rejected ({})", brief(reason)),
            Self::Answer { selected, text } => {
                write!(
                    f,
                    "answered ({})",
                    brief(listed(selected.iter().chain(text)))
                )
            }
            Self::Cancel => f.write_str("left unanswered"),
            Self::Resolve(Resolution::Ran { .. }) => f.write_str("settled as having run"),
            Self::Resolve(Resolution::Failed { .. }) => f.write_str("settled as having failed"),
            Self::Resolve(Resolution::NeverActed) => f.write_str("settled as not having acted"),
            Self::Resolve(Resolution::Retry) => f.write_str("sent to run again"),
            Self::Resolve(Resolution::Abandon) => f.write_str("abandoned"),
            Self::Expire => f.write_str("expired"),
            Self::CancelTurn => f.write_str("canceled"),
            Self::RaiseBudget { budget } => write!(f, "given a budget of {budget}"),
            Self::Resume => f.write_str("resumed"),
        }
    }
}

/// What a person found out about a call in doubt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "as", rename_all = "snake_case")]
pub enum Resolution {
    /// It acted.
    Ran {
        /// What the model is given as its result.
        result: Value,
    },
    /// It ran, and ended in an error.
    Failed {
        /// What the model is told.
        error: String,
    },
    /// It did nothing. Run it again, and do not count the interrupted execution.
    NeverActed,
    /// Run it again, although it may have acted.
    Retry,
    /// Go on without knowing.
    Abandon,
}

/// An entry of the audit log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// What was decided.
    #[serde(flatten)]
    pub choice: Choice,
    /// The turn in which it was.
    pub turn: usize,
    /// The call's position in the trajectory; none for a choice about the whole turn.
    pub call: Option<usize>,
    /// Who decided.
    pub by: String,
    /// When.
    pub at: Timestamp,
}
