//! Scenarios and checks that decide whether an agent may ship.
//!
//! A scenario scripts what the model decides. The registry, the tools, the ledger and the approvals
//! are real. A run ends as one [`Record`](dryturn_trajectory::Record) of durable facts, and every
//! check is a pure function of it.
//!
//! ```
//! use dryturn_agent::{Agent, Approval};
//! use dryturn_eval::checks::{no_tool_called, parked};
//! use dryturn_eval::{Status, Stub, Suite, scenario};
//! use serde_json::json;
//!
//! # #[tokio::main]
//! # async fn main() {
//! let large_refund = scenario("a large refund waits for approval")
//!     .stub("issue_refund", Stub::returns(json!("paid")).approval(Approval::Always))
//!     .input("My kettle (order A-17) leaks.")
//!     .call("issue_refund", json!({"number": "A-17", "amount_pence": 4200}))
//!     .expect(parked("issue_refund"))
//!     .expect(no_tool_called("issue_refund"));
//!
//! let result = Suite::new(Agent::new()).run(large_refund).await.unwrap();
//! assert_eq!(result.status, Status::Passed);
//! # }
//! ```

mod case;
pub mod checks;
mod command;
mod conduct;
mod crash;
mod dispatch;
mod file;
mod fixture;
mod home;
mod journal;
mod kept;
mod options;
mod outside;
mod place;
mod plan;
mod results;
mod run;
mod scenario;
mod services;
mod settings;
mod stub;
mod suite;
mod tape;
mod world;

pub use checks::Check;
pub use command::Command;
pub use crash::Crash;
pub use file::{Row, column_key, promote, read_expected_calls, read_rows};
pub use fixture::Fixture;
pub use journal::Journal;
pub use kept::KeptRun;
pub use options::Options;
pub use outside::Outside;
pub use place::{LoadError, LoadErrors, Place};
pub use plan::{Filter, Plan, Shard, digest};
pub use results::{
    CrashInfo, Failure, FailureKind, RunResult, ScenarioResult, Spend, Status, Summary,
};
pub use scenario::{Scenario, scenario};
pub use stub::Stub;
pub use suite::{Stage, Suite};
pub use tape::Recordings;
pub use world::World;
