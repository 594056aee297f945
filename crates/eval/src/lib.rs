#![doc = include_str!("../README.md")]

// Each module imports only from those above it. `cargo xtask layers` checks that there is no circle.
mod digest;
mod masked;
mod sync;
mod vary;

mod command;

pub mod checks;

mod world;

mod perturbation;

mod subject;
mod user;

mod scenario;

mod run;

mod search;

mod plan;

mod file;

pub use checks::Check;
pub use command::Command;
pub use digest::digest;
pub use dryturn_bridge::{AgentHandle, CallError, ToolWrapper};
pub use dryturn_results::{
    Coverage, CrashInfo, Exploration, Failure, FailureKind, FaultEnding, FaultInfo, Injection,
    InjectionPlace, InjectionPoint, LoadError, LoadErrors, Place, Planted, Reach, RunResult,
    ScenarioResult, Shard, Spreads, Status, Summary,
};
pub use file::{
    Row, column_key, config_schema, promote, read_expected_calls, read_rows, scenario_schema,
};
pub use masked::{calls_without_secrets, golden_without_secrets};
pub use plan::{Filter, Journal, Options, Plan, Planned};
pub use run::KeptRun;
pub use scenario::{
    Crash, Explore, Faults, Fixture, Inject, McpServer, MixIn, Scenario, Stub, Suite, scenario,
};
pub use subject::{HttpAgent, InProcess, Outside, PythonAgent};
pub use user::{SimulatedUser, UserKind, UserRules};
pub use world::{Recordings, Stage, World};
