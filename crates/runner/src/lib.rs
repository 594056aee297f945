#![doc = include_str!("../README.md")]

mod compare;
mod goal;
pub mod pool;
mod predicate;
mod rate;
mod repeat;
mod result;
mod run_count;
mod sequential;
mod series;
mod spread;
mod target;
mod verdict;

pub use compare::{Comparison, Trend, compare};
pub use goal::Goal;
pub use predicate::{Judgement, quietly};
pub use rate::{Rate, Z_95};
pub use repeat::{Attempt, Repeat, repeat};
pub use result::{Iteration, RunOutcome, Runs, Spend};
pub use run_count::{MAX_RUNS, QUICK, RELEASE, parse_runs};
pub use sequential::Sequential;
pub use series::Series;
pub use spread::Spread;
pub use target::Target;
pub use verdict::Verdict;
