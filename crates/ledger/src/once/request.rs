//! What a caller asks for under a key, and how that compares with what is stored.

use dryturn_messages::{MAX_NESTING, Reply, too_deep};
use dryturn_trajectory::same_value;
use serde::Serialize;
use serde_json::Value;

use super::{OnceError, StoredEffect};
use crate::{Admission, Conversation, Effect, Lease, LedgerError};

pub(super) struct Request<'a> {
    key: &'a str,
    arguments: Value,
    pub(super) effect: Effect,
}

impl<'a> Request<'a> {
    pub(super) fn new(
        key: &'a str,
        arguments: impl Serialize,
        effect: Effect,
    ) -> Result<Self, OnceError> {
        let invalid = |why: String| OnceError::Invalid(format!("an effect's arguments {why}"));
        let arguments = serde_json::to_value(arguments)
            .map_err(|cause| invalid(format!("are not JSON: {cause}")))?;
        if !arguments.is_object() {
            return Err(invalid("must be an object".to_owned()));
        }
        if too_deep(&arguments) {
            return Err(invalid(format!("nest deeper than {MAX_NESTING} levels")));
        }
        Ok(Self {
            key,
            arguments,
            effect,
        })
    }

    /// Stages the rows of a new effect. They are committed with its start, so that of two workers
    /// who begin at once only one starts.
    pub(super) fn begin<'c>(&self, rows: &'c mut Conversation) -> Result<Lease<'c>, LedgerError> {
        let mut lease = rows.stage_own_turn("")?;
        let call = Reply::call(self.key, self.arguments.clone());
        lease.record_reply(call, |_| Admission::Cleared(self.effect))?;
        Ok(lease)
    }

    /// What the caller is to be given, or `None` if the effect is running or has yet to run.
    pub(super) fn result(&self, rows: &Conversation) -> Option<Result<Value, OnceError>> {
        let stored = StoredEffect::of(rows)?;
        if stored.effect != self.effect || !self.has_arguments(&stored.arguments) {
            return Some(Err(OnceError::KeyReused {
                arguments: stored.arguments,
                effect: stored.effect,
            }));
        }
        stored.state.into_result()
    }

    fn has_arguments(&self, stored: &Value) -> bool {
        // A float can change in its last digit when it is written as text and read again.
        let reread = || serde_json::from_str::<Value>(&self.arguments.to_string());
        same_value(&self.arguments, stored) || reread().is_ok_and(|it| same_value(&it, stored))
    }
}
