//! What a tool promises, and when it needs a person's consent.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use dryturn_trajectory::{Args, Pattern, ReviewChoice};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What the ledger promises about a tool over a crash.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// Started but not finished means in doubt: the turn parks until a person settles it.
    #[default]
    AtMostOnce,
    /// The tool's writes and its result share one transaction: exactly once.
    Transactional,
    /// It runs again, with the same idempotency key.
    Idempotent,
}

/// When a call waits for a review.
#[derive(Clone, Debug, Default)]
pub enum Approval {
    /// No call does.
    #[default]
    Never,
    /// Every call does.
    Always,
    /// Unless this conversation has approved the same tool with equal arguments.
    Once,
    /// If its arguments match as a subset, or lack a field that the pattern tests, or have it with
    /// another type.
    When(Pattern),
}

impl Approval {
    /// Gates the calls for which `rule` is true, and those whose arguments are not an `A`.
    /// A rule that panics gates the call too.
    pub fn when<A: DeserializeOwned>(rule: impl Fn(A) -> bool + Send + Sync + 'static) -> Self {
        Self::When(Pattern::from_fn(move |arguments| {
            A::deserialize(arguments).map_or(true, &rule)
        }))
    }

    /// Whether a call with these arguments must wait for a review.
    pub fn gates(&self, arguments: &Value, approved_before: impl FnOnce() -> bool) -> bool {
        match self {
            Self::Never => false,
            Self::Always => true,
            Self::Once => !approved_before(),
            Self::When(pattern) => {
                let gates =
                    || !pattern.can_read(arguments) || pattern.matches(arguments, Args::Subset);
                catch_unwind(AssertUnwindSafe(gates)).unwrap_or(true)
            }
        }
    }
}

/// All that the ledger needs to know about a tool.
#[derive(Clone, Debug)]
pub struct ToolPolicy {
    /// Its promise over a crash.
    pub effect: Effect,
    /// When it needs a review.
    pub approval: Approval,
    /// What a reviewer may choose.
    pub allowed_decisions: Arc<[ReviewChoice]>,
}

impl Default for ToolPolicy {
    fn default() -> Self {
        Self {
            effect: Effect::default(),
            approval: Approval::default(),
            allowed_decisions: ReviewChoice::ALL.into(),
        }
    }
}

/// What the agent makes of a call that the model asked for.
#[derive(Clone, Debug)]
pub enum Admission<'a> {
    /// A valid call to a tool with this policy.
    Tool(&'a ToolPolicy),
    /// A valid call that [`Approval::permits`] has already let through, to a tool with this effect
    /// mode. A program that runs its own loop has its calls reviewed before they reach the ledger.
    Cleared(Effect),
    /// A question for a person.
    Question,
    /// It cannot run, for this reason.
    Invalid(String),
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
