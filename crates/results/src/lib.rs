#![doc = include_str!("../README.md")]

mod coverage;
mod exploration;
mod explored;
mod failure;
mod fault;
mod injection;
mod kill;
mod place;
mod planted;
mod run;
mod scenario;
mod shard;
mod status;
mod user;

pub use coverage::{Coverage, ToolCoverage};
pub use exploration::{Exploration, Shrinking};
pub use explored::{Explored, VaryingArgument, replace_in_texts};
pub use failure::{Failure, FailureKind};
pub use fault::{FaultEnding, FaultInfo};
pub use injection::Injection;
pub use kill::{Kill, KillPlace, Recovery, RepeatedEffect};
pub use place::{LoadError, LoadErrors, Place};
pub use planted::{InjectionPlace, InjectionPoint, InjectionSurvey, NotTried, Planted, Reach};
pub use run::{CrashInfo, GradeSummary, RunResult};
pub use scenario::{ScenarioResult, Spreads};
pub use shard::Shard;
pub use status::{Status, Summary};
pub use user::UserAnswer;
