#![doc = include_str!("../README.md")]

mod api;
mod arguments;
mod billing;
mod fault;
mod json;
mod key_order;
mod message;
mod relay;
mod request;
#[cfg(feature = "schema")]
mod schema;
mod usage;
pub mod wire;

pub use arguments::Arguments;
pub use billing::Billing;
pub use fault::ModelFault;
pub use json::{MAX_NESTING, json_fault, json_text, parse_json, too_deep};
pub use key_order::{KeyOrder, WrittenJson};
pub use message::{History, Message, Reply, Stop, ToolCall, ToolResult, ToolSpec};
pub use request::Request;
#[cfg(feature = "schema")]
pub use schema::Schema;
pub use usage::Usage;
