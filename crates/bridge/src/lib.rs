#![doc = include_str!("../README.md")]

mod book;
mod bridge;
mod desk;
mod group;
mod mcp;
mod moment;
mod output;
mod process;
mod program;
mod protocol;
mod relay;
mod server;
mod session;

pub use book::Findings;
pub use bridge::Bridge;
pub use group::Group;
pub use moment::{Fate, Moment};
pub use output::{Captured, last_words};
pub use program::Program;
pub use protocol::Protocol;
pub use relay::Background;
pub use server::{Endpoints, MAX_REQUEST_BYTES};
pub use session::OutsideSession;
