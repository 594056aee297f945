//! An agent that is an async function in this process.

mod error;
mod handle;
mod launch;
mod link;
mod memory;
mod reviews;
mod runtime;
mod tool;
mod turns;

pub use error::CallError;
pub use handle::AgentHandle;
pub(crate) use launch::Launch;
pub use tool::ToolWrapper;
pub use turns::Function;
