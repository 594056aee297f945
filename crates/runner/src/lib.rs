#![doc = include_str!("../README.md")]

mod compare;
mod goal;
mod pool;
mod predicate;
mod rate;
mod repeat;
mod result;
mod sequential;
mod series;
mod spread;

pub use compare::{Change, Comparison, compare};
pub use goal::{Goal, MAX_RUNS, QUICK, RELEASE, Verdict, parse_runs};
pub use pool::{Lost, Queue, drive};
pub use predicate::{Judgement, panic_message, quietly};
pub use rate::{Rate, Z_95};
pub use repeat::{Attempt, Repeat, Spend, repeat};
pub use result::{Iteration, Outcome, RunResult};
pub use sequential::Sequential;
pub use series::Series;
pub use spread::Spread;
