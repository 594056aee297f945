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

pub use moment::{Fate, Moment};

pub use program::Program;
pub use protocol::Protocol;
pub use relay::Background;
pub use server::{Endpoints, MAX_REQUEST_BYTES};
pub use session::OutsideSession;

// For the other dryturn crates, and no part of the API.
#[doc(hidden)]
pub use {
    group::Group,
    output::{Captured, last_words},
};
