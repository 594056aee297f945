//! The bridge on its own: the test makes the requests that an agent's program would.
#![allow(clippy::unwrap_used)]

#[cfg(unix)]
mod approvals;
#[cfg(unix)]
mod edits;
mod endpoints;
mod executions;
#[cfg(unix)]
mod gemini;
#[cfg(all(unix, feature = "mcp"))]
mod mcp_servers;
mod process;
#[cfg(unix)]
mod records;
mod relay;
mod reports;
mod routes;
mod services;
#[cfg(unix)]
mod sessions;
mod support;
mod upstream;
#[cfg(target_os = "linux")]
mod watchdog;
