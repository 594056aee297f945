//! The loopback server at which the program finds its model and its tools.

mod background;
mod caller;
mod direct;
mod downstream;
mod mcp;
mod model;
mod output_tool;
mod reports;
mod response;
mod route_port;
mod routed;
mod sent;
mod server;
mod services;
mod state;
mod target;
mod tool_response;
mod tools;

pub use background::Background;
pub use route_port::RoutePort;
pub use server::{Endpoints, MAX_REQUEST_BYTES};
pub(crate) use state::{Settings, Shared};
