#![doc = include_str!("../README.md")]

mod calibration;
mod criterion;
mod grader;
mod judge;
mod prompt;
mod similar;
mod verdict;

pub use async_trait::async_trait;
pub use calibration::{Calibration, Estimate};
pub use criterion::{BUILT_IN, Case, Criterion, Polarity};
pub use grader::{Ballot, Grader, Needs};
pub use judge::{Grade, Judge, Vote};
pub use prompt::{PROMPT_VERSION, Prompt};
pub use similar::{SIMILAR_ENOUGH, similar};
pub use verdict::{Finding, Verdict};
