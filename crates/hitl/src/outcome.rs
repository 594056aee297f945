//! Where a turn comes to rest, and which decisions fit there.

use std::fmt;

use dryturn_messages::Schema;
use dryturn_text::{brief, listed, quoted};
use dryturn_trajectory::{Answer, Choice, Hold, OverBudget, ReviewChoice, TurnFailure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ASK_USER, Question};

/// Where a turn has come to rest. In JSON it has a `kind`, such as `review`, and a `detail`.
///
/// ```
/// use dryturn_hitl::{Choice, Outcome};
/// use serde_json::json;
///
/// let review = json!({"call": 0, "tool": "refund", "arguments": {"pence": 42}, "allowed": ["reject"]});
/// let pause: Outcome = serde_json::from_value(json!({"kind": "review", "detail": [review]}))?;
///
/// assert_eq!(pause.assert_review("refund").arguments["pence"], 42);
/// assert!(pause.validate(0, &Choice::Approve).is_err());
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
pub enum Outcome {
    /// Gated calls wait for a reviewer. Nothing in their step runs until all are decided.
    Review(Vec<Review>),
    /// The agent has asked the user something.
    Question(#[serde(with = "crate::positioned")] Vec<Question>),
    /// Calls were interrupted, and someone must find out whether they acted.
    InDoubt(Vec<Doubt>),
    /// The turn has used up its budget, and waits until that is raised.
    OverBudget(OverBudget),
    /// The turn is over, with its answer if it gave one.
    Completed(Option<Answer>),
    /// The turn failed.
    Error(TurnFailure),
    /// A pause of a kind that this crate does not model.
    Interrupt {
        /// The agent's name for it.
        kind: String,
        /// Whatever came with it.
        data: Value,
    },
}

/// A gated call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    /// Its position in the trajectory.
    pub call: usize,
    /// The tool's name.
    pub tool: String,
    /// What it would run with.
    pub arguments: Value,
    /// What the reviewer may choose.
    pub allowed: Vec<ReviewChoice>,
    /// What edited arguments must meet.
    pub schema: Option<Schema>,
}

/// A call that may or may not have acted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    /// Its position in the trajectory.
    pub call: usize,
    /// The tool's name.
    pub tool: String,
    /// What it ran with.
    pub arguments: Value,
    /// What interrupted it.
    pub cause: String,
}

impl Outcome {
    /// Whether the turn is still open.
    pub fn is_pause(&self) -> bool {
        !matches!(self, Self::Completed(_) | Self::Error(_))
    }

    /// The position, tool and arguments of each call that waits.
    pub(crate) fn waiting(&self) -> Vec<(usize, &str, Value)> {
        match self {
            Self::Review(reviews) => reviews
                .iter()
                .map(|it| (it.call, &*it.tool, it.arguments.clone()))
                .collect(),
            Self::InDoubt(doubts) => doubts
                .iter()
                .map(|it| (it.call, &*it.tool, it.arguments.clone()))
                .collect(),
            Self::Question(questions) => questions
                .iter()
                .map(|it| (it.call, ASK_USER, serde_json::json!(it)))
                .collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn question(&self, call: usize) -> Option<&Question> {
        let Self::Question(questions) = self else {
            return None;
        };
        questions.iter().find(|question| question.call == call)
    }

    /// Whether `choice` can be applied to the call at position `call`; if not, what is on offer.
    pub fn validate(&self, call: usize, choice: &Choice) -> Result<(), String> {
        if let Self::Review(reviews) = self
            && let Some(review) = reviews.iter().find(|review| review.call == call)
        {
            return review.validate(choice);
        }
        if let Self::InDoubt(doubts) = self
            && doubts.iter().any(|doubt| doubt.call == call)
        {
            return Hold::InDoubt.admits(choice);
        }
        if let Some(question) = self.question(call) {
            return question.validate(choice);
        }
        Err(format!(
            "call {call} is not waiting for a decision: there is {self}"
        ))
    }
}

impl Review {
    fn validate(&self, choice: &Choice) -> Result<(), String> {
        let hold = Hold::Review {
            allowed: self.allowed.clone(),
        };
        hold.admits(choice)
            .map_err(|why| format!("{}: {why}", self.tool))?;
        if let Choice::Edit { arguments } = choice {
            self.validate_edit(arguments)
                .map_err(|why| format!("the edited arguments do not fit {}: {why}", self.tool))?;
        }
        Ok(())
    }

    fn validate_edit(&self, arguments: &Value) -> Result<(), String> {
        if !arguments.is_object() {
            return Err("they must be an object".to_owned());
        }
        match &self.schema {
            Some(schema) => schema.check(arguments),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let calls = || {
            listed(
                self.waiting()
                    .into_iter()
                    .map(|(_, tool, arguments)| format!("{tool} {}", brief(arguments))),
            )
        };
        match self {
            Self::Review(_) => write!(f, "a review of {}", calls()),
            Self::InDoubt(_) => write!(f, "doubt over {}", calls()),
            Self::Question(questions) => write!(f, "the question {}", listed(questions)),
            Self::OverBudget(over_budget) => write!(f, "a turn that is parked with {over_budget}"),
            Self::Completed(Some(answer)) => {
                write!(
                    f,
                    "a completed turn with the answer {}",
                    quoted(&answer.text)
                )
            }
            Self::Completed(None) => f.write_str("a completed turn without an answer"),
            Self::Error(failure) => write!(f, "a turn that failed as {failure}"),
            Self::Interrupt { kind, data } => {
                write!(f, "an interrupt of the kind `{kind}`: {}", brief(data))
            }
        }
    }
}
