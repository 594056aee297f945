//! A program in any language as a [`Session`](dryturn_hitl::Session).
//!
//! The program's SDK is pointed at a loopback endpoint that asks a [`Model`](dryturn_model::Model),
//! and its tools at one that runs an [`Agent`](dryturn_agent::Agent)'s tools on a ledger. So what
//! it did is seen at the tool, whatever its transcript says.
//!
//! ```
//! # #[cfg(unix)]
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use dryturn_bridge::{Bridge, Program};
//! use dryturn_hitl::{Driver, Policy};
//!
//! let program = Program::new(|| Ok(tokio::process::Command::new("cat")));
//! let ledger = dryturn_ledger::Ledger::in_memory()?;
//! let mut driver = Driver::new(Bridge::new(dryturn_agent::Agent::new(), ledger).open(program).await?);
//! driver.send("Hello.").await?;
//! assert_eq!(driver.run_to_completion(&Policy::park()).await?.text(), "Hello.");
//! # Ok(())
//! # }
//! # #[cfg(not(unix))] fn main() {}
//! ```

mod book;
mod bridge;
mod desk;
mod group;
mod mcp;
mod moment;
mod process;
mod program;
mod protocol;
mod relay;
mod server;
mod session;

pub use book::Findings;
pub use bridge::Bridge;
pub use group::{Group, last_words};
pub use moment::{Fate, Moment};
pub use program::Program;
pub use protocol::Protocol;
pub use relay::Background;
pub use server::{Endpoints, MAX_REQUEST_BYTES};
pub use session::OutsideSession;
