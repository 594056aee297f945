//! Scenarios as their authors write them, the settings that they run under, and their validation.

mod action;
mod builder;
mod case;
mod crash;
mod explore;
mod explore_errors;
mod fault_errors;
mod faults;
mod fixture;
mod inject;
mod inject_errors;
mod mcp;
mod real_tools;
mod repeats;
mod routes;
pub(crate) mod rust_names;
#[cfg(feature = "mcp")]
mod server_tools;
mod settings;
mod stub;
mod suite;
mod unknown_names;
mod validate;

pub(crate) use action::{Action, broken_sql};
pub use builder::{Scenario, scenario};
pub(crate) use case::Case;
pub use crash::Crash;
pub(crate) use explore::argument_names;
pub use explore::{Explore, MixIn};
pub use faults::Faults;
pub use fixture::Fixture;
pub(crate) use fixture::FixtureError;
pub use inject::Inject;
pub use mcp::McpServer;
pub(crate) use real_tools::RealTools;
pub(crate) use settings::{JudgeChoice, Settings, Setup};
pub use stub::Stub;
pub(crate) use suite::RustDataset;
pub use suite::Suite;
pub(crate) use validate::unknown_tools;
#[cfg(feature = "mcp")]
pub(crate) use {mcp::Address, server_tools::ServerTools};
