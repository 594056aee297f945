//! The loopback server at which the program finds its model and its tools.

mod background;
mod caller;
mod mcp;
mod model;
mod response;
mod server;
mod state;
mod tool_response;
mod tools;

pub use background::Background;
pub use server::{Endpoints, MAX_REQUEST_BYTES};
pub(crate) use state::{Settings, Shared};
