#![doc = include_str!("../README.md")]

mod budget;
mod clock;
mod conversation;
mod decision;
mod defect;
mod delegation;
mod deletion;
mod error;
mod invocation;
mod lease;
mod ledger;
mod once;
mod policy;
#[cfg(feature = "postgres")]
mod postgres;
mod record;
mod resume;
mod review;
mod rows;
mod sql;
mod sqlite;
mod store;
mod table;
mod transitions;
mod work;

pub use clock::{Clock, ManualClock};
pub use conversation::Conversation;
pub use defect::Defect;
pub use delegation::MAIN_AGENT;
pub use deletion::Deletion;
pub use dryturn_messages::{Arguments, Reply};
pub use dryturn_trajectory::{Choice, OverBudget, Resolution, Spent, TurnBudget};
pub use error::LedgerError;
pub use lease::{Lease, Next};
pub use ledger::{Ledger, Page};
pub use once::{EffectPage, EffectState, Once, OnceError, StoredEffect};
pub use policy::{Admission, Approval, Effect, ToolPolicy};
pub use review::{Objection, ReviewState};
pub use rows::{
    Change, Cursor, Ending, Execution, Header, Invocation, InvocationState, Rows, StepRow,
    ToolOutcome, TurnRow,
};
pub use rusqlite;
pub use sqlite::{SqliteStore, TablesUsed};
pub use store::{Dialect, Listing, OpenTurn, Search, Store};
pub use table::Table;
pub use work::{Work, WorkResult};
#[cfg(feature = "postgres")]
pub use {postgres::PostgresStore, tokio_postgres, work::Pending};
