//! The rules of approval: which calls need a review, and what a review allows.

use dryturn_messages::{Arguments, too_deep};
use dryturn_trajectory::{Choice, same_value};
use serde_json::Value;

use crate::{Approval, Invocation, LedgerError};

/// Given a tool's name and edited arguments, says why they do not fit, if they do not.
pub(crate) type EditCheck<'a> = &'a (dyn Fn(&str, &Value) -> Result<(), String> + Sync);

/// How far the review of one call has got.
#[derive(Clone, Copy, Debug)]
pub enum ReviewState<'a> {
    /// Nobody was asked.
    NotAsked,
    /// A reviewer was asked, and has not decided.
    Pending,
    /// A reviewer has decided.
    Decided {
        /// What they chose.
        choice: &'a Choice,
        /// The arguments that the choice covers: the reviewer's own, after an edit.
        arguments: &'a Arguments,
    },
}

/// Why the rules of approval do not let a call run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objection {
    /// It needs an approval, and has none.
    NotApproved,
    /// It needs an approval of its own, and has only that of an equal, earlier call.
    ApprovalUsed,
    /// It was approved with other arguments.
    OtherArguments,
    /// A reviewer rejected it.
    Rejected,
}

impl Approval {
    /// Whether a call must wait for a review. `approved` holds the arguments of each call to the
    /// same tool that this conversation has approved.
    pub(crate) fn needs_review<'a>(
        &self,
        arguments: &Value,
        approved: impl Iterator<Item = &'a Value>,
    ) -> bool {
        self.gates(arguments, || is_among(arguments, approved))
    }

    /// Checks that a call may run now with `arguments`, given its own `review` and the arguments of
    /// each call to the same tool that this conversation has `approved`.
    ///
    /// A review that was asked for binds the call, even if the tool needs none.
    pub fn permits<'a>(
        &self,
        arguments: &Value,
        review: ReviewState<'_>,
        approved: impl Iterator<Item = &'a Value> + Clone,
    ) -> Result<(), Objection> {
        if let ReviewState::Decided {
            choice,
            arguments: covered,
        } = review
        {
            if !choice.approves() {
                return Err(Objection::Rejected);
            }
            if !covered
                .object()
                .is_ok_and(|covered| same_value(covered, arguments))
            {
                return Err(Objection::OtherArguments);
            }
            return Ok(());
        }
        let needs_review = self.needs_review(arguments, approved.clone());
        if needs_review && is_among(arguments, approved) {
            return Err(Objection::ApprovalUsed);
        }
        if needs_review || matches!(review, ReviewState::Pending) {
            return Err(Objection::NotApproved);
        }
        Ok(())
    }
}

impl Invocation {
    /// Refuses edited arguments unless `check` accepts them. The ledger has no schemas of its own.
    pub(crate) fn admit_edit(
        &self,
        arguments: &Value,
        check: Option<EditCheck<'_>>,
    ) -> Result<(), LedgerError> {
        let Some(check) = check else {
            let why = "an edit must be checked against the tool's schema; \
                       make it with `Agent::decide` or `Conversation::edit`";
            return Err(LedgerError::NotAllowed(why.to_owned()));
        };
        let invalid = |why: &str| Err(LedgerError::InvalidEdit(why.to_owned()));
        if !arguments.is_object() {
            return invalid("the arguments must be an object");
        }
        if too_deep(arguments) {
            return invalid("the arguments nest too deeply to be stored");
        }
        check(&self.call.name, arguments).map_err(LedgerError::InvalidEdit)
    }
}

fn is_among<'a>(arguments: &Value, mut approved: impl Iterator<Item = &'a Value>) -> bool {
    approved.any(|approved| same_value(approved, arguments))
}
