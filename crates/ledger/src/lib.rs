//! A durable ledger for an agent's turns.
//!
//! The rules live in one place: [`Conversation`] and [`Lease`] check each transition against rows in
//! memory, and hand the changed rows to a [`Store`]. A store only loads rows and commits a change
//! if the turn's revision is still the one that it was made from. That one compare-and-swap makes
//! a double click harmless and fences off a worker that has lost its turn.
//!
//! ```
//! use dryturn_ledger::{Admission, Approval, Effect, Ledger, Next, ToolPolicy};
//! use dryturn_messages::Reply;
//! use dryturn_trajectory::Choice;
//! use serde_json::json;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), dryturn_ledger::LedgerError> {
//! let ledger = Ledger::in_memory()?;
//! let gated = ToolPolicy { approval: Approval::Always, ..ToolPolicy::default() };
//!
//! let mut conversation = ledger.conversation("ticket-7");
//! conversation.begin_turn("Please refund me.").await?;
//! if let Some(mut lease) = conversation.claim().await? {
//!     lease.record_reply(Reply::call("refund", json!({})), |_| Admission::Tool(&gated))?;
//!     assert_eq!(lease.next().await?, Next::Rest); // parked, and nothing ran
//! }
//!
//! // Later, in any process:
//! let mut conversation = ledger.conversation("ticket-7");
//! conversation.decide(0, Choice::Approve, "night shift").await?;
//! if let Some(mut lease) = conversation.claim().await? {
//!     assert_eq!(lease.next().await?, Next::Call(0));
//! }
//! # Ok(())
//! # }
//! ```

mod clock;
mod conversation;
mod error;
mod lease;
mod ledger;
mod policy;
#[cfg(feature = "postgres")]
mod postgres;
mod record;
mod rows;
mod sql;
mod sqlite;
mod store;
mod transitions;
mod work;

pub use clock::{Clock, ManualClock};
pub use conversation::Conversation;
pub use error::LedgerError;
pub use lease::{Lease, Next};
pub use ledger::{Ledger, Page};
pub use policy::{Admission, Approval, Effect, ToolPolicy};
pub use rows::{
    Change, Cursor, Ending, Execution, Header, Invocation, InvocationState, Outcome, Rows, StepRow,
    TurnRow,
};
pub use rusqlite;
pub use sqlite::SqliteStore;
pub use store::{Dialect, OpenTurn, Search, Store};
pub use work::{Table, Work, WorkResult};
#[cfg(feature = "postgres")]
pub use {postgres::PostgresStore, tokio_postgres, work::Pending};
