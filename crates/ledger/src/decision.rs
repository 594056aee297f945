//! Storing what a person decides about a call or a turn, and the deadline for deciding.

use dryturn_trajectory::{Choice, TurnBudget};
use serde_json::Value;

use crate::error::{Result, illegal};
use crate::review::EditCheck;
use crate::{Conversation, LedgerError, Rows};

impl Conversation {
    /// Decides the call at position `call`, with `by` on record.
    ///
    /// Of two people who race, one gets [`LedgerError::AlreadyDecided`]. A decision after the
    /// deadline fails the turn and gets [`LedgerError::Expired`].
    ///
    /// An edit is refused here, since nothing would check it. Use [`edit`](Self::edit).
    pub async fn decide(&mut self, call: usize, choice: Choice, by: &str) -> Result<()> {
        self.store_decision(call, choice, by, None).await
    }

    /// Lets the call at position `call` run with other `arguments`, as [`decide`](Self::decide) would.
    ///
    /// `check` is given the tool's name and the arguments, and must hold them to the tool's schema.
    /// Its error becomes [`LedgerError::InvalidEdit`].
    pub async fn edit(
        &mut self,
        call: usize,
        arguments: Value,
        by: &str,
        check: impl Fn(&str, &Value) -> Result<(), String> + Sync,
    ) -> Result<()> {
        self.store_decision(call, Choice::Edit { arguments }, by, Some(&check))
            .await
    }

    async fn store_decision(
        &mut self,
        call: usize,
        choice: Choice,
        by: &str,
        check_edit: Option<EditCheck<'_>>,
    ) -> Result<()> {
        require_name(by)?;
        let missing = self.missing();
        let mut expired = false;
        self.update(|rows, now| {
            if rows.turns.is_empty() {
                return Err(missing.clone());
            }
            expired = rows.expire(now);
            if !expired {
                rows.decide(call, &choice, by, now, check_edit)?;
            }
            Ok(true)
        })
        .await?;
        if expired {
            Err(LedgerError::Expired)
        } else {
            Ok(())
        }
    }

    /// Gives new totals to a turn that is parked for its budget, with `by` on record, and queues it.
    /// They hold for this turn alone, and must be above what it has spent.
    pub async fn raise_budget(&mut self, budget: TurnBudget, by: &str) -> Result<()> {
        require_name(by)?;
        self.refresh_existing().await?;
        let raise = |rows: &mut Rows, now| rows.raise_budget(budget, by, now).map(|()| true);
        self.update(raise).await.map(drop)
    }

    /// Queues a turn that failed on a model outage, with `by` on record. Its next worker asks the
    /// model again, and repeats no call. A new message ends the chance to do this.
    ///
    /// ```
    /// use dryturn_ledger::Ledger;
    /// use dryturn_trajectory::TurnFailure;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let ledger = Ledger::in_memory()?;
    /// let mut conversation = ledger.conversation("ticket-7");
    /// conversation.begin_turn("Refund me.").await?;
    /// let mut lease = conversation.claim().await?.ok_or("there is no turn")?;
    /// lease.end(Err(TurnFailure::new(TurnFailure::MODEL_ERROR, "HTTP 503")))?;
    /// lease.commit().await?;
    ///
    /// assert_eq!(ledger.resumable(None, 10).await?.conversations.len(), 1);
    /// conversation.resume("dana").await?;
    /// assert_eq!(ledger.runnable(10).await?, ["ticket-7"]);
    /// # Ok(()) }
    /// ```
    pub async fn resume(&mut self, by: &str) -> Result<()> {
        require_name(by)?;
        self.refresh_existing().await?;
        let resume = |rows: &mut Rows, now| rows.resume(by, now).map(|()| true);
        self.update(resume).await.map(drop)
    }

    /// Fails the turn if it is parked past its deadline, and says whether it did.
    pub async fn expire(&mut self) -> Result<bool> {
        self.update(|rows, now| Ok(rows.expire(now))).await
    }

    /// Calls the turn off. No call starts after this returns; one that is running may still store
    /// its result, and the turn ends when it has. A turn that failed on a model outage stays failed,
    /// and can no longer be resumed.
    pub async fn cancel(&mut self, by: &str) -> Result<()> {
        require_name(by)?;
        let missing = self.missing();
        self.update(|rows, now| {
            if rows.can_resume() {
                rows.supersede();
                rows.log(Choice::CancelTurn, None, by, now);
                return Ok(true);
            }
            let busy = rows.has_started_call();
            let Some(turn) = rows.turns.last_mut() else {
                return Err(missing.clone());
            };
            if turn.state.is_final() {
                return Err(LedgerError::TurnOver);
            }
            turn.canceling = true;
            if !busy || turn.due <= now {
                rows.fail_as_canceled();
            }
            rows.log(Choice::CancelTurn, None, by, now);
            Ok(true)
        })
        .await
        .map(drop)
    }
}

pub(crate) fn require_name(by: &str) -> Result<()> {
    if by.trim().is_empty() {
        illegal("a decision needs the name of whoever made it")
    } else {
        Ok(())
    }
}
