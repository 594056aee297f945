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

pub use compare::{Comparison, Trend, compare};
pub use goal::{Goal, MAX_RUNS, QUICK, RELEASE, Verdict, parse_runs};
pub use predicate::Judgement;
pub use rate::Rate;
pub use repeat::{Attempt, Repeat, Spend, repeat};
pub use result::{Iteration, RunOutcome, Runs};
pub use sequential::Sequential;
pub use series::Series;
pub use spread::Spread;

// For the other dryturn crates, and no part of the API.
#[doc(hidden)]
pub use {
    pool::{Lost, Queue, drive},
    predicate::{panic_message, quietly},
    rate::Z_95,
};
