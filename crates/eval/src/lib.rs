#![doc = include_str!("../README.md")]

mod case;
pub mod checks;
mod command;
mod conclude;
mod conduct;
mod crash;
mod dispatch;
mod file;
mod fixture;
mod home;
mod journal;
mod kept;
mod loader;
mod options;
mod outside;
mod plan;
mod planned;
mod play;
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
pub use dryturn_results::{
    CrashInfo, Failure, FailureKind, LoadError, LoadErrors, Place, RunResult, ScenarioResult,
    Shard, Spreads, Status, Summary,
};
pub use file::{
    Row, column_key, config_schema, promote, read_expected_calls, read_rows, scenario_schema,
};
pub use fixture::Fixture;
pub use journal::Journal;
pub use kept::KeptRun;
pub use options::Options;
pub use outside::Outside;
pub use plan::{Filter, Plan};
pub use planned::Planned;
pub use scenario::{Scenario, scenario};
pub use stub::Stub;
pub use suite::{Stage, Suite};
pub use tape::Recordings;
pub use world::World;

// For the other dryturn crates, and no part of the API.
#[doc(hidden)]
pub use plan::digest;
