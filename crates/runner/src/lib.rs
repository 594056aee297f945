#![doc = include_str!("../README.md")]

mod compare;
mod goal;
pub mod pool;
mod predicate;
mod rate;
mod repeat;
mod result;
mod sequential;
mod series;
mod spread;
mod target;

pub use compare::{Comparison, Trend, compare};
pub use goal::{Goal, MAX_RUNS, QUICK, RELEASE, Verdict, parse_runs};
pub use predicate::{Judgement, quietly};
pub use rate::{Rate, Z_95};
pub use repeat::{Attempt, Repeat, repeat};
pub use result::{Iteration, RunOutcome, Runs, Spend};
pub use sequential::Sequential;
pub use series::Series;
pub use spread::Spread;
pub use target::Target;
