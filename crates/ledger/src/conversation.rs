//! A handle on a conversation: loading its rows, beginning and claiming turns, and committing changes.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use dryturn_trajectory::{Record, Timestamp, TurnState};
use serde_json::Value;

use crate::error::{Result, illegal};
use crate::rows::EFFECT_ID_PREFIX;
use crate::{Change, Cursor, Header, Lease, Ledger, LedgerError, Rows, TurnRow};

/// A handle on one conversation. It holds no lock and no task, and any number may exist at once.
///
/// ```
/// use dryturn_ledger::{Ledger, LedgerError};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mut ticket = Ledger::in_memory()?.conversation("ticket-7");
/// ticket.begin_turn("Please refund me.").await?;
/// assert!(matches!(ticket.delete().await, Err(LedgerError::TurnOpen)));
///
/// ticket.cancel("ann").await?;
/// assert_eq!(ticket.record().await?.decisions[0].by, "ann");
/// ticket.delete().await?;
/// assert!(matches!(ticket.record().await, Err(LedgerError::NoSuchConversation(_))));
/// # Ok(())
/// # }
/// ```
pub struct Conversation {
    pub(crate) ledger: Ledger,
    pub(crate) rows: Rows,
    id: Arc<str>,
    metadata: Value,
    /// The key of the stored conversation that it has seen. It never moves on to another of that id.
    seen_key: Option<String>,
    /// The only pause in which it may change the rows, if it is held to one.
    pause: Option<String>,
    /// Rows before this are stored and final, so they are never loaded again.
    settled: Cursor,
    /// What the next commit has to write: `None` if nothing, else these invocations and the turn.
    staged: Option<BTreeSet<usize>>,
    /// The name under which this handle holds turns, once it has claimed one.
    pub(crate) claim: Option<String>,
    /// Whether these are the rows of an effect of [`Ledger::once`].
    pub(crate) is_effect: bool,
}

impl Conversation {
    pub(crate) fn new(ledger: Ledger, id: Arc<str>) -> Self {
        Self {
            ledger,
            rows: Rows::default(),
            id,
            metadata: Value::Null,
            seen_key: None,
            pause: None,
            settled: Cursor::default(),
            staged: None,
            claim: None,
            is_effect: false,
        }
    }

    /// Sets what is stamped on the conversation if this handle begins its first turn.
    #[must_use]
    pub fn with_metadata(self, metadata: Value) -> Self {
        Self { metadata, ..self }
    }

    /// Holds it to the [pause](Rows::pause) that an operator was shown. Once the conversation has gone
    /// on, a decision through it fails with [`LedgerError::PauseOver`].
    #[must_use]
    pub fn at_pause(self, pause: impl Into<String>) -> Self {
        let pause = Some(pause.into());
        Self { pause, ..self }
    }

    /// A new handle on the same conversation, with none of its rows loaded.
    #[must_use]
    pub fn reopened(&self) -> Self {
        Self {
            seen_key: self.seen_key.clone(),
            ..Self::new(self.ledger.clone(), self.id.clone())
        }
    }

    /// The conversation's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The ledger that it is in.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The rows as this handle last saw them.
    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    /// Loads what has changed. The cost does not grow with the conversation's length.
    pub async fn refresh(&mut self) -> Result<&Rows> {
        if !self.is_effect && self.id.starts_with(EFFECT_ID_PREFIX) {
            return illegal(format!(
                "a conversation's id cannot begin with `{EFFECT_ID_PREFIX}`"
            ));
        }
        let from = self.settled;
        let loaded = self.ledger.store.load(&self.id, from).await?;
        let stored_key = loaded.header.as_ref().map(|header| &header.key);
        if self.seen_key.is_some() && self.seen_key.as_ref() != stored_key {
            self.drop_rows();
            return Err(self.missing());
        }
        self.rows.header = loaded.header;
        self.rows.turns.splice(from.turn.., loaded.turns);
        self.rows.steps.splice(from.step.., loaded.steps);
        self.rows
            .invocations
            .splice(from.invocation.., loaded.invocations);
        self.rows
            .decisions
            .splice(from.decision.., loaded.decisions);
        self.rows.verify(from)?;
        self.mark_stored();
        Ok(&self.rows)
    }

    /// Like [`refresh`](Self::refresh), but it is [`LedgerError::NoSuchConversation`] if the
    /// conversation has no turn.
    pub async fn refresh_existing(&mut self) -> Result<&Rows> {
        if self.refresh().await?.turns.is_empty() {
            return Err(self.missing());
        }
        Ok(&self.rows)
    }

    /// Lets go of the rows of a conversation that has been deleted.
    pub(crate) fn drop_rows(&mut self) {
        self.rows = Rows::default();
        self.mark_stored();
    }

    pub(crate) fn missing(&self) -> LedgerError {
        LedgerError::NoSuchConversation(self.id.to_string())
    }

    /// The run record, from the stored rows.
    pub async fn record(&mut self) -> Result<Record> {
        Ok(self.refresh().await?.record())
    }

    /// Stores a user's message as a queued turn. The turn before it must be over.
    pub async fn begin_turn(&mut self, input: &str) -> Result<()> {
        self.begin(input, None).await
    }

    /// Like [`begin_turn`](Self::begin_turn), with the turn's lease taken by this handle in the same
    /// commit. That saves a sync where the sender is also the worker.
    pub async fn begin_own_turn(&mut self, input: &str) -> Result<()> {
        let holder = Some(self.claim_name());
        self.begin(input, holder).await
    }

    /// A claim is not one of the run's facts, so its name does not draw on the ledger's injected keys.
    pub(crate) fn claim_name(&mut self) -> String {
        self.claim
            .get_or_insert_with(|| uuid::Uuid::new_v4().simple().to_string())
            .clone()
    }

    /// Adds a turn that this handle holds, and leaves it to the lease's first commit to store.
    pub(crate) fn stage_own_turn(&mut self, input: &str) -> Result<Lease<'_>> {
        let holder = Some(self.claim_name());
        let add_turn = self.turn_adder(input, holder);
        add_turn(&mut self.rows, self.ledger.now())?;
        self.stage_turn();
        Ok(Lease::take(self))
    }

    async fn begin(&mut self, input: &str, holder: Option<String>) -> Result<()> {
        let add_turn = self.turn_adder(input, holder);
        let mut has_begun = false;
        while !has_begun {
            let begin_or_supersede = |rows: &mut Rows, now| {
                if rows.can_resume() {
                    rows.supersede();
                    has_begun = false;
                    return Ok(true);
                }
                has_begun = true;
                add_turn(rows, now)
            };
            self.update(begin_or_supersede).await?;
        }
        Ok(())
    }

    /// The transition that adds a turn, which runs under `holder` or else is queued.
    fn turn_adder<'a>(
        &self,
        input: &'a str,
        holder: Option<String>,
    ) -> impl Fn(&mut Rows, Timestamp) -> Result<bool> + use<'a> {
        let lease = self.ledger.lease;
        let header = Header {
            key: self.ledger.new_key(),
            metadata: self.metadata.clone(),
        };
        move |rows, now| {
            if let Some(turn) = rows.turn().filter(|turn| !turn.state.is_final()) {
                return illegal(format!(
                    "a new turn cannot begin: the last one {}",
                    turn.state
                ));
            }
            rows.header.get_or_insert_with(|| header.clone());
            rows.turns.push(TurnRow {
                index: rows.turns.len(),
                input: input.into(),
                started_at: now,
                first_step: rows.steps.len(),
                state: if holder.is_some() {
                    TurnState::Running
                } else {
                    TurnState::Queued
                },
                due: if holder.is_some() { now + lease } else { now },
                holder: holder.clone(),
                canceling: false,
                worked_ms: 0,
                over_budget: None,
                superseded: false,
                revision: 0,
            });
            Ok(true)
        }
    }

    /// Takes the turn in order to work on it, or returns `None` if it is parked or over.
    ///
    /// A turn whose worker's lease has ended is taken over, and the call that it was running is
    /// recovered by its effect mode. While that lease lasts this returns [`LedgerError::Held`].
    pub async fn claim(&mut self) -> Result<Option<Lease<'_>>> {
        loop {
            self.refresh().await?;
            let now = self.ledger.now();
            if self.rows.expire(now) {
                self.stage(self.rows.open_calls());
                self.try_commit().await?;
                continue;
            }
            let Some(turn) = self.rows.turn() else {
                return Ok(None);
            };
            match turn.state {
                TurnState::Running if turn.due > now && turn.holder != self.claim => {
                    return Err(LedgerError::Held { until: turn.due });
                }
                TurnState::Queued | TurnState::Running => return Ok(Some(Lease::take(self))),
                _ => return Ok(None),
            }
        }
    }

    /// If this handle may still hold the turn, the work of ending its lease early, so that another
    /// worker need not wait for it. Call this only once nothing of the turn is running here.
    pub fn release(&self) -> Option<impl Future<Output = Result<bool>> + use<>> {
        let holds_turn = self
            .rows
            .turn()
            .is_some_and(|turn| turn.holder == self.claim);
        if !holds_turn && self.staged.is_none() {
            return None;
        }
        let claim = self.claim.clone()?;
        let mut conversation = self.reopened();
        let end_lease = move |rows: &mut Rows, now| match rows.turns.last_mut() {
            Some(turn) if turn.holder.as_ref() == Some(&claim) => {
                turn.due = now;
                Ok(true)
            }
            _ => Ok(false),
        };
        Some(async move { conversation.update(end_lease).await })
    }

    /// Applies `transition` to fresh rows and commits them if it returns true, again after a conflict.
    pub(crate) async fn update(
        &mut self,
        mut transition: impl FnMut(&mut Rows, Timestamp) -> Result<bool>,
    ) -> Result<bool> {
        loop {
            self.refresh().await?;
            if self
                .pause
                .as_ref()
                .is_some_and(|it| *it != self.rows.pause())
            {
                return Err(LedgerError::PauseOver);
            }
            let was_open = self.rows.turn().is_some_and(|turn| !turn.state.is_final());
            let had_open_calls = was_open || self.rows.can_resume();
            if !transition(&mut self.rows, self.ledger.now())? {
                return Ok(false);
            }
            if had_open_calls {
                self.stage(self.rows.open_calls());
            } else {
                self.stage_turn();
            }
            if self.try_commit().await? {
                return Ok(true);
            }
        }
    }

    /// Marks the turn, and these invocations, as due to be written.
    pub(crate) fn stage(&mut self, calls: Range<usize>) {
        self.staged.get_or_insert_default().extend(calls);
    }

    /// Marks the turn alone as due to be written.
    pub(crate) fn stage_turn(&mut self) {
        self.staged.get_or_insert_default();
    }

    /// Commits what is staged. False means that someone else changed the turn first.
    pub(crate) async fn try_commit(&mut self) -> Result<bool> {
        let Some(change) = self.change() else {
            return Ok(true);
        };
        match self.ledger.store.commit(change).await {
            Err(LedgerError::Conflict) => Ok(false),
            Err(error) => Err(error),
            Ok(()) => {
                self.mark_committed();
                Ok(true)
            }
        }
    }

    pub(crate) fn change(&self) -> Option<Change> {
        let calls = self.staged.as_ref()?;
        let rows = &self.rows;
        let mut turn = rows.turn()?.clone();
        turn.revision += 1;
        let is_first_commit = turn.index == 0 && turn.revision == 1;
        Some(Change {
            conversation: self.id.clone(),
            key: rows.header.as_ref()?.key.clone(),
            header: rows.header.as_ref().filter(|_| is_first_commit).cloned(),
            turn,
            steps: rows.steps[self.settled.step..].to_vec(),
            invocations: calls
                .iter()
                .map(|&call| rows.invocations[call].clone())
                .collect(),
            decisions: rows
                .decisions
                .iter()
                .enumerate()
                .skip(self.settled.decision)
                .map(|(at, row)| (at, row.clone()))
                .collect(),
        })
    }

    pub(crate) fn mark_committed(&mut self) {
        if let Some(turn) = self.rows.turns.last_mut() {
            turn.revision += 1;
        }
        self.mark_stored();
    }

    fn mark_stored(&mut self) {
        let rows = &self.rows;
        self.staged = None;
        if self.seen_key.is_none() {
            self.seen_key = rows.header.as_ref().map(|header| header.key.clone());
        }
        self.settled = Cursor {
            turn: rows.turns.len().saturating_sub(1),
            step: rows.steps.len(),
            invocation: rows.open_calls().start,
            decision: rows.decisions.len(),
        };
    }
}
