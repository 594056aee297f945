#![doc = include_str!("../README.md")]

mod agent;
mod answer;
mod body;
mod executor;
mod faults;
mod gate;
mod history;
mod inbox;
mod secrets;
mod session;
mod sub_agent;
mod tool;
mod turn;
mod watcher;

pub use agent::{Agent, AgentError, AgentUse};
pub use body::{Body, Context, MAX_RESULT_BYTES, ToolError};
pub use dryturn_ledger::{Approval, Effect, TurnBudget};
pub use executor::Executor;
pub use faults::{Starting, UNAVAILABLE};
pub use gate::{Cleared, Gate, Refusal};
pub use inbox::{InboxEntry, InboxPage};
pub use session::AgentSession;
pub use sub_agent::MAX_SUB_AGENT_DEPTH;
pub use tool::Tool;
pub use watcher::{CallListener, Watcher};
