//! An agent that is an async function in this process.

mod error;
mod handle;
mod launch;
mod link;
mod memory;
mod reporter;
mod reviews;
mod runtime;
mod tool;
mod turns;

pub use error::CallError;
pub use handle::AgentHandle;
pub(crate) use launch::Launch;
pub(crate) use reporter::Reporter;
pub use tool::ToolWrapper;
pub use turns::Function;
