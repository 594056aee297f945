//! A tool registry and an agent loop that survives crashes.
//!
//! An [`Agent`] is a definition: instructions, tools and limits. Opening it on a ledger and a model
//! gives a [`Session`](dryturn_hitl::Session). Production and the deploy gate open the same
//! definition, and differ only in those two arguments.
//!
//! ```
//! use std::sync::Arc;
//!
//! use dryturn_agent::{Agent, Approval, Tool};
//! use dryturn_hitl::{Driver, approve};
//! use dryturn_ledger::Ledger;
//! use dryturn_messages::Reply;
//! use dryturn_model::ScriptedModel;
//! use serde_json::json;
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Email {
//!     to: String,
//! }
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let send = Tool::new("send_email", async |email: Email, _| Ok(format!("sent to {}", email.to)));
//! let agent = Agent::new().tool(send.approval(Approval::Always));
//!
//! let model = ScriptedModel::new([Reply::call("send_email", json!({"to": "ops"})), Reply::text("Sent.")]);
//! let session = agent.open(Ledger::in_memory()?.conversation("ticket-7"), Arc::new(model))?;
//! let mut driver = Driver::new(session);
//! assert!(driver.send("Tell ops.").await?.is_pause());
//! assert!(!driver.respond(approve("send_email")).await?.is_pause());
//! # Ok(())
//! # }
//! ```

mod agent;
mod answer;
mod body;
mod history;
mod session;
mod tool;
mod turn;

pub use agent::{Agent, AgentError};
pub use body::{Body, Context, MAX_RESULT_BYTES, ToolError};
pub use dryturn_ledger::{Approval, Effect};
pub use session::AgentSession;
pub use tool::Tool;
