#![doc = include_str!("../README.md")]

mod activity;
mod addition;
mod bridge;
mod cause;
mod endpoints;
mod findings;
mod http_client;
mod kill_point;
mod launches;
#[cfg(feature = "mcp")]
mod mcp;
mod open_streams;
mod original_result;
pub mod process;
mod recorder;
mod report;
mod reporter;
mod routes;
mod session;
mod shape;
mod start_up;
mod transport;
mod waiting;
mod watcher;

pub use addition::{Addition, json_within};
pub use bridge::Bridge;
pub use endpoints::{Background, Endpoints, MAX_REQUEST_BYTES, RoutePort};
pub use findings::{Breach, Fault, Findings, STUB_REMOVES_GATE};
pub use kill_point::{KillPoint, Occasion};
#[cfg(feature = "mcp")]
pub use mcp::{McpClient, McpError, McpUrl};
pub use original_result::add_to_original_result;
pub use report::{BodyEvent, NamedTool};
pub use routes::{Route, Routes};
pub use session::{Monitor, OutsideSession};
pub use transport::{
    AgentHandle, CallError, ENDPOINT_VARIABLES, Function, PORT_VARIABLE, Program, Protocol,
    PythonHost, Service, ToolWrapper, TurnRequest, bypass_proxies, withhold_credentials,
};
pub use watcher::Watcher;
