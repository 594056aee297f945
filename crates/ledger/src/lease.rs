//! The changes that only the worker who holds a turn may make.

use std::ops::Range;
use std::pin::pin;

use dryturn_messages::{Reply, ToolCall};
use dryturn_trajectory::{Answer, Timestamp, TurnBudget, TurnFailure, TurnState};

use crate::error::{Result, illegal};
use crate::work::NOT_ATOMIC;
use crate::{
    Admission, Conversation, Effect, Invocation, InvocationState, LedgerError, Rows, ToolOutcome,
    ToolPolicy, Work, WorkResult,
};

/// The right to work on a turn.
///
/// Changes gather in memory and are committed just before anything outside the ledger depends on
/// them, so a reply and the start of its first call cost one sync. A dropped lease is a crash.
///
/// ```
/// use dryturn_ledger::{Admission, Effect, Ledger, Next, Reply, ToolOutcome};
/// use serde_json::json;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mut ticket = Ledger::in_memory()?.conversation("ticket-7");
/// ticket.begin_turn("Tell ops.").await?;
/// let mut lease = ticket.claim().await?.ok_or("the turn needs no worker")?;
///
/// lease.record_reply(Reply::call("send_email", json!({})), |_| Admission::Cleared(Effect::AtMostOnce))?;
/// assert_eq!(lease.next().await?, Next::Call(0));
/// lease.start(0, Effect::AtMostOnce).await?;
/// let outcome = lease.keep_while(async { ToolOutcome::Returned(json!("sent")) }).await?;
/// lease.finish(0, outcome).await?;
/// assert_eq!(lease.next().await?, Next::Reply);
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct Lease<'a> {
    conversation: &'a mut Conversation,
    /// Until when this worker's time has been added to the turn's.
    counted_until: Timestamp,
}

/// What a turn needs from its worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// Ask the model, or end the turn.
    Reply,
    /// Run the call at this position.
    Call(usize),
    /// Nothing: the turn is parked or over, and that is stored.
    Rest,
}

impl<'a> Lease<'a> {
    pub(crate) fn take(conversation: &'a mut Conversation) -> Self {
        let name = conversation.claim_name();
        let mut lease = Self {
            counted_until: conversation.ledger.now(),
            conversation,
        };
        let open = lease.rows().current_calls();
        let interrupted = lease.rows().has_started_call();
        if interrupted || !lease.is_fresh() {
            let rows = &mut lease.conversation.rows;
            if let Some(turn) = rows.turns.last_mut() {
                turn.holder = Some(name);
            }
            if interrupted {
                for call in &mut rows.invocations[open.clone()] {
                    call.recover();
                }
                lease.conversation.stage(open);
            }
            lease.advance();
        }
        lease
    }

    /// Whether the turn is ours, with more than half the lease still to run.
    fn is_fresh(&self) -> bool {
        let Conversation { ledger, claim, .. } = &*self.conversation;
        self.rows()
            .turn()
            .is_some_and(|turn| turn.holder == *claim && turn.due > ledger.now() + ledger.lease / 2)
    }

    /// The conversation's rows, with the changes that are yet to be committed.
    pub fn rows(&self) -> &Rows {
        &self.conversation.rows
    }

    /// The conversation's id.
    pub fn conversation(&self) -> &str {
        self.conversation.id()
    }

    /// What to do next. Unless that is a call, all changes are stored when this returns.
    pub async fn next(&mut self) -> Result<Next> {
        let next = self.peek();
        if !matches!(next, Next::Call(_)) {
            self.commit().await?;
        }
        Ok(next)
    }

    fn peek(&self) -> Next {
        let rows = self.rows();
        if !rows.turn().is_some_and(|turn| {
            turn.state == TurnState::Running && turn.holder == self.conversation.claim
        }) {
            return Next::Rest;
        }
        let open = |call: &&Invocation| {
            matches!(
                call.state,
                InvocationState::Ready | InvocationState::Started
            )
        };
        rows.invocations[rows.current_calls()]
            .iter()
            .find(open)
            .map_or(Next::Reply, |call| Next::Call(call.index))
    }

    fn require(&self, wanted: Next) -> Result<()> {
        match self.peek() {
            next if next == wanted => Ok(()),
            next => illegal(format!("the turn needs {next:?}, not {wanted:?}")),
        }
    }

    /// Adds a model's reply and its calls. If any call is gated the turn parks, and none runs.
    pub fn record_reply<'p>(
        &mut self,
        reply: Reply,
        admit: impl FnMut(&ToolCall) -> Admission<'p>,
    ) -> Result<()> {
        self.require(Next::Reply)?;
        self.conversation.rows.push_reply(reply, admit);
        self.conversation.stage(self.rows().current_calls());
        self.advance();
        Ok(())
    }

    /// Says whether the model may be asked. If the turn has used up `budget`, as it has been raised,
    /// it parks. If its spending is not known, it fails.
    pub fn keep_to(&mut self, budget: TurnBudget) -> Result<bool> {
        self.require(Next::Reply)?;
        if budget.is_unlimited() {
            return Ok(true);
        }
        budget.verify().map_err(LedgerError::InvalidBudget)?;
        self.count_time();
        let rows = &mut self.conversation.rows;
        if let Err(failure) = budget.can_count(rows.spent().usage) {
            self.end(Err(failure))?;
            return Ok(false);
        }
        if rows.park_if_over(budget) {
            self.conversation.stage_turn();
            return Ok(false);
        }
        Ok(true)
    }

    /// Gives the call to a sub-agent. The replies that are recorded from now on are that agent's,
    /// until [`end_delegation`](Self::end_delegation).
    pub fn delegate(&mut self, call: usize) -> Result<()> {
        self.require(Next::Call(call))?;
        self.conversation.rows.invocations[call].delegate();
        self.conversation.stage(call..call + 1);
        self.advance();
        Ok(())
    }

    /// Ends the task of the sub-agent that is at work, with its result or the reason that it has none.
    pub fn end_delegation(&mut self, result: WorkResult) -> Result<()> {
        self.require(Next::Reply)?;
        let Some(call) = self.rows().delegation().map(|call| call.index) else {
            return illegal("no sub-agent is at work");
        };
        self.conversation.rows.invocations[call].end_delegation(result);
        self.conversation.stage(call..call + 1);
        self.advance();
        Ok(())
    }

    /// Ends the turn with its answer, or with the reason that it failed.
    pub fn end(&mut self, ending: Result<Option<Answer>, TurnFailure>) -> Result<()> {
        self.require(Next::Reply)?;
        let state = match ending {
            Ok(_) if self.rows().delegation().is_some() => {
                return illegal("the turn cannot complete while a sub-agent is at work");
            }
            Ok(answer) => TurnState::Completed { answer },
            Err(failure) => TurnState::Failed(failure),
        };
        self.count_time();
        self.conversation.stage(self.calls_to_close());
        self.conversation.rows.end(state);
        Ok(())
    }

    /// The calls that would be closed if the turn ended now, where a reply is due.
    fn calls_to_close(&self) -> Range<usize> {
        match self.rows().delegation() {
            Some(_) => self.rows().open_calls(),
            None => 0..0,
        }
    }

    /// Stores that the call is starting. Run its body only once this has succeeded.
    pub async fn start(&mut self, call: usize, effect: Effect) -> Result<()> {
        if effect == Effect::Transactional {
            return illegal("a transactional call runs through `transact`");
        }
        self.begin(call, effect)?;
        self.commit().await?;
        // If that commit waited long for a lock, the turn may be about to be taken over.
        if self.is_fresh() {
            Ok(())
        } else {
            self.renew().await
        }
    }

    fn begin(&mut self, call: usize, effect: Effect) -> Result<()> {
        self.require(Next::Call(call))?;
        let invocation = &mut self.conversation.rows.invocations[call];
        if invocation.state != InvocationState::Ready {
            return illegal(format!("call {call} has already started"));
        }
        invocation.start(effect, self.conversation.ledger.clock.now());
        self.conversation.stage(call..call + 1);
        self.advance();
        Ok(())
    }

    /// Stores what came of the call that was started.
    pub async fn finish(&mut self, call: usize, outcome: ToolOutcome) -> Result<()> {
        self.commit_retrying(|rows| match rows.invocations.get_mut(call) {
            Some(started) if started.state == InvocationState::Started => {
                started.finish(outcome.clone());
                Ok(call..call + 1)
            }
            _ => illegal(format!("call {call} has not started")),
        })
        .await
    }

    /// Gives up on a call that turns out to be impossible, such as one to a tool since removed.
    pub fn refuse(&mut self, call: usize, why: String) -> Result<()> {
        self.require(Next::Call(call))?;
        self.conversation.rows.invocations[call].refuse(why);
        self.conversation.stage(call..call + 1);
        self.advance();
        Ok(())
    }

    /// Holds a call for a review if `policy` asks for one that it has not had, and says whether it
    /// did. A deploy may have gated the tool since the call was made.
    pub fn hold_if_gated(&mut self, call: usize, policy: &ToolPolicy) -> Result<bool> {
        self.require(Next::Call(call))?;
        let is_held = self.conversation.rows.hold_if_gated(call, policy);
        if is_held {
            self.conversation.stage(call..call + 1);
            self.advance();
        }
        Ok(is_held)
    }

    /// Runs a transactional call: its work, its start and its result commit together.
    pub async fn transact(&mut self, call: usize, work: Work) -> Result<()> {
        if work.is_script() {
            return self.refuse(call, NOT_ATOMIC.to_owned());
        }
        self.begin(call, Effect::Transactional)?;
        let change = self.conversation.change().ok_or(LedgerError::LeaseLost)?;
        let result = match self.conversation.ledger.store.transact(change, work).await {
            Err(LedgerError::Conflict) => return Err(LedgerError::LeaseLost),
            result => result?,
        };
        self.conversation.rows.invocations[call].finish(result.into());
        self.conversation.mark_committed();
        if !self.rows().blockers().is_empty() {
            self.advance();
        }
        Ok(())
    }

    /// Awaits a model or a tool, renewing the lease meanwhile so that no one takes the turn over.
    /// If the turn is lost all the same, `work` is dropped.
    pub async fn keep_while<T>(&mut self, work: impl Future<Output = T>) -> Result<T> {
        let mut work = pin!(work);
        loop {
            let pause = self.conversation.ledger.lease / 3;
            if let Ok(done) = tokio::time::timeout(pause, &mut work).await {
                return Ok(done);
            }
            // The work goes on during the renewal, which may be queued behind it for the database.
            let mut renewal = pin!(self.renew());
            let (done, renewed) = tokio::select! {
                renewed = &mut renewal => (None, renewed),
                done = &mut work => (Some(done), renewal.await),
            };
            // Any other error is let pass: dropping a live call over one failed write would put it
            // in doubt for nothing.
            if let Err(lost @ (LedgerError::LeaseLost | LedgerError::NoSuchConversation(_))) =
                renewed
            {
                return Err(lost);
            }
            if let Some(done) = done {
                return Ok(done);
            }
        }
    }

    /// Extends the lease, and changes no call.
    async fn renew(&mut self) -> Result<()> {
        self.commit_retrying(|_| Ok(0..0)).await
    }

    /// Adds the time since the last count to the turn's. So time counts only while a lease is held.
    fn count_time(&mut self) {
        let now = self.conversation.ledger.now();
        let since = std::mem::replace(&mut self.counted_until, now);
        // A clock may be set back.
        let passed = u64::try_from(now.0.saturating_sub(since.0)).unwrap_or(0);
        if let Some(turn) = self.conversation.rows.turns.last_mut() {
            turn.worked_ms = turn.worked_ms.saturating_add(passed);
        }
    }

    /// Moves the turn to where its calls put it: canceled, parked, or running on a fresh lease.
    fn advance(&mut self) {
        self.count_time();
        let Conversation { ledger, rows, .. } = &mut *self.conversation;
        let now = ledger.now();
        if rows.turn().is_some_and(|turn| turn.canceling) && !rows.has_started_call() {
            rows.fail_as_canceled();
            let open = rows.open_calls();
            return self.conversation.stage(open);
        }
        rows.set_state(TurnState::Running, now + ledger.lease);
        rows.park_if_blocked(now + ledger.expiry);
        if self.conversation.is_effect {
            self.conversation.rows.end_settled_effect();
        }
        self.conversation.stage_turn();
    }

    /// Stores all changes now.
    pub async fn commit(&mut self) -> Result<()> {
        if self.conversation.try_commit().await? {
            Ok(())
        } else {
            Err(LedgerError::LeaseLost)
        }
    }

    /// Commits a change that is still right after a request to cancel, for as long as the turn is ours.
    async fn commit_retrying(
        &mut self,
        mut change: impl FnMut(&mut Rows) -> Result<Range<usize>>,
    ) -> Result<()> {
        while self.peek() != Next::Rest {
            let calls = change(&mut self.conversation.rows)?;
            self.conversation.stage(calls);
            self.advance();
            if self.conversation.try_commit().await? {
                return Ok(());
            }
            self.conversation.refresh().await?;
        }
        Err(LedgerError::LeaseLost)
    }
}
