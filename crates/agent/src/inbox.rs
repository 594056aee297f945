//! What waits for a person, as data that a web handler can return.

use dryturn_hitl::Outcome;
use dryturn_ledger::{Conversation, Ledger, LedgerError, OpenTurn};
use dryturn_trajectory::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Agent;

/// A page of the conversations that wait for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InboxPage {
    /// The nearest deadline comes first, and those with none come last.
    pub entries: Vec<InboxEntry>,
    /// What to pass for the next page, if there may be one.
    pub next: Option<OpenTurn>,
}

/// A conversation that waits for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InboxEntry {
    /// Its id.
    pub conversation: String,
    /// Names this pause. Decide through [`Conversation::at_pause`], and a stale page decides nothing.
    pub pause: String,
    /// What the application stamped on it.
    pub metadata: Value,
    /// When the turn fails if nobody has decided. A call in doubt and a used-up budget have none.
    pub deadline: Option<Timestamp>,
    /// What there is to decide.
    pub outcome: Outcome,
}

impl Agent {
    /// Up to `limit` of the conversations that wait for a person, each with what there is to decide.
    pub async fn inbox(
        &self,
        ledger: &Ledger,
        after: Option<OpenTurn>,
        limit: usize,
    ) -> Result<InboxPage, LedgerError> {
        let page = ledger.waiting(after, limit).await?;
        let waiting = page.conversations.iter();
        Ok(InboxPage {
            entries: waiting.filter_map(|it| self.inbox_entry(it)).collect(),
            next: page.next,
        })
    }

    fn inbox_entry(&self, conversation: &Conversation) -> Option<InboxEntry> {
        let rows = conversation.rows();
        let due = rows.turn()?.due;
        Some(InboxEntry {
            conversation: conversation.id().to_owned(),
            pause: rows.pause(),
            metadata: rows.header.as_ref()?.metadata.clone(),
            deadline: (due != Timestamp::NEVER).then_some(due),
            outcome: self.outcome(rows)?,
        })
    }
}
