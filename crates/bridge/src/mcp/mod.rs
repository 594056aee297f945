//! MCP servers as a source of tools.

mod client;
mod connection;
mod fault;
mod http;
mod program;
mod request;
mod result;

pub use client::{McpClient, McpError};
pub use http::McpUrl;
