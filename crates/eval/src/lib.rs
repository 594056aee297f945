#![doc = include_str!("../README.md")]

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
mod loader;
mod options;
mod outside;
mod place;
mod plan;
mod planned;
mod play;
mod results;
mod run;
mod scenario;
mod services;
mod settings;
mod shard;
mod stub;
mod suite;
mod tape;
mod world;

pub use checks::Check;
pub use command::Command;
pub use crash::Crash;
pub use file::{config_schema, promote, read_expected_calls, scenario_schema};
pub use fixture::Fixture;
pub use journal::Journal;
pub use kept::KeptRun;
pub use options::Options;
pub use outside::Outside;
pub use place::{LoadError, LoadErrors, Place};
pub use plan::{Filter, Plan};
pub use planned::Planned;
pub use results::{
    CrashInfo, Failure, FailureKind, RunResult, ScenarioResult, Spreads, Status, Summary,
};
pub use scenario::{Scenario, scenario};
pub use shard::Shard;
pub use stub::Stub;
pub use suite::{Stage, Suite};
pub use tape::Recordings;
pub use world::World;

// For the other dryturn crates, and no part of the API.
#[doc(hidden)]
pub use {
    file::{Row, column_key, read_rows},
    plan::digest,
};
