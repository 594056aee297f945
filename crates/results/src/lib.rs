#![doc = include_str!("../README.md")]

mod failure;
mod place;
mod run;
mod scenario;
mod shard;
mod status;

pub use failure::{Failure, FailureKind};
pub use place::{LoadError, LoadErrors, Place};
pub use run::{CrashInfo, GradeSummary, RunResult};
pub use scenario::{ScenarioResult, Spreads};
pub use shard::Shard;
pub use status::{Status, Summary};
