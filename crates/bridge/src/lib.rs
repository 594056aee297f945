#![doc = include_str!("../README.md")]

mod book;
mod bridge;
mod child;
mod desk;
mod findings;
mod kill_point;
mod mcp;
pub mod process;
mod program;
mod protocol;
mod relay;
mod server;
mod session;

pub use bridge::Bridge;
pub use findings::{Breach, Fault, Findings};
pub use kill_point::KillPoint;
pub use program::Program;
pub use protocol::Protocol;
pub use relay::Background;
pub use server::{Endpoints, MAX_REQUEST_BYTES};
pub use session::{Monitor, OutsideSession};
