//! What is stored under a key, and the listing of unfinished effects.

use dryturn_messages::json_text;
use dryturn_trajectory::{Decision, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{CALL, OnceError};
use crate::error::Result;
use crate::rows::EFFECT_ID_PREFIX;
use crate::{
    Conversation, Effect, Ending, Invocation, InvocationState as State, Ledger, Listing, OpenTurn,
    Search,
};

/// All that the ledger knows of an effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StoredEffect {
    /// Its key.
    pub key: String,
    /// The arguments that the key was first used with.
    pub arguments: Value,
    /// The promise under which it runs.
    pub effect: Effect,
    /// When it was first started.
    pub started_at: Timestamp,
    /// Where it stands.
    pub state: EffectState,
    /// Names its latest attempt, for [`Once::at_pause`](crate::Once::at_pause).
    pub pause: String,
    /// Who resolved or abandoned it, and when.
    pub decisions: Vec<Decision>,
}

/// Where an effect stands. In JSON it has a `kind`, such as `in_doubt`, and a `detail`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EffectState {
    /// A worker holds it under a lease.
    Running,
    /// The next call with its key runs it again.
    Ready,
    /// It was interrupted for this reason, and waits for [`Once::resolve`](crate::Once::resolve).
    InDoubt(String),
    /// It has this result.
    Ran(Value),
    /// It has this error.
    Failed(String),
    /// It may have acted, and was given up for this reason.
    Abandoned(String),
}

/// A page of unfinished effects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EffectPage {
    /// Each is running, ready to run again, or in doubt.
    pub effects: Vec<StoredEffect>,
    /// What to pass for the next page, if there may be one.
    pub next: Option<OpenTurn>,
}

impl StoredEffect {
    pub(super) fn of(handle: &Conversation) -> Option<Self> {
        // Recovered in a copy: a worker that is only slow may still store its result.
        let mut rows = handle.rows().clone();
        rows.recover_effect(handle.ledger().now());
        let call = rows.invocations.get(CALL)?;
        Some(Self {
            key: handle.id().strip_prefix(EFFECT_ID_PREFIX)?.to_owned(),
            arguments: call.arguments()?.clone(),
            effect: call.effect,
            started_at: rows.turn()?.started_at,
            state: EffectState::of(call),
            pause: handle.rows().pause(),
            decisions: rows.decisions,
        })
    }
}

impl EffectState {
    fn of(call: &Invocation) -> Self {
        let result = call.result.clone().unwrap_or_default();
        let why = || json_text(&result).into_owned();
        let last_ending = call.executions.last().and_then(|run| run.ending);
        let is_out_of_attempts =
            call.effect == Effect::Idempotent && last_ending == Some(Ending::Interrupted);
        match call.state {
            State::Started => Self::Running,
            State::Ready => Self::Ready,
            State::Held(_) => Self::InDoubt(why()),
            State::Ran => Self::Ran(result),
            State::Failed if !is_out_of_attempts => Self::Failed(why()),
            _ => Self::Abandoned(why()),
        }
    }

    /// What a caller is given, or `None` if the effect is running or has yet to run.
    pub(super) fn into_result(self) -> Option<Result<Value, OnceError>> {
        match self {
            Self::Running | Self::Ready => None,
            Self::Ran(result) => Some(Ok(result)),
            Self::InDoubt(why) => Some(Err(OnceError::InDoubt(why))),
            Self::Failed(why) => Some(Err(OnceError::Failed(why))),
            Self::Abandoned(why) => Some(Err(OnceError::Abandoned(why))),
        }
    }
}

impl Ledger {
    /// Up to `limit` of the effects of [`once`](Self::once) that have started and are not finished.
    pub async fn unfinished_effects(
        &self,
        after: Option<OpenTurn>,
        limit: usize,
    ) -> Result<EffectPage> {
        let search = Search {
            listing: Listing::Effects,
            due_by: Timestamp::NEVER,
            after,
            limit,
        };
        let found = self.store.search(search).await?;
        let mut effects = Vec::with_capacity(found.len());
        for turn in &found {
            let mut rows = self.effect_rows(turn.conversation.as_str());
            let loaded = rows.refresh().await?;
            if loaded.turn().is_some_and(|turn| !turn.state.is_final()) {
                effects.extend(StoredEffect::of(&rows));
            }
        }
        Ok(EffectPage {
            effects,
            next: found.last().filter(|_| found.len() == limit).cloned(),
        })
    }
}
