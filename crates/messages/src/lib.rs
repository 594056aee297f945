//! The vocabulary of a conversation with a tool-calling model.
//!
//! These types belong to no provider and do no I/O, so the ledger, the models and the transcript
//! importers can all share them.
//!
//! ```
//! use dryturn_messages::{Arguments, Reply};
//! use serde_json::json;
//!
//! let reply = Reply::call("lookup_order", json!({"number": "A-17"}));
//! assert_eq!(reply.calls[0].arguments, Arguments::parse(r#"{"number": "A-17"}"#));
//! ```

mod arguments;
mod json;
mod message;
mod request;
#[cfg(feature = "schema")]
mod schema;
mod usage;
pub mod wire;

pub use arguments::Arguments;
pub use json::{MAX_NESTING, json_text, parse_json, too_deep};
pub use message::{History, Message, Reply, Stop, ToolCall, ToolResult, ToolSpec};
pub use request::Request;
#[cfg(feature = "schema")]
pub use schema::Schema;
pub use usage::Usage;
