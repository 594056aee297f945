//! The loop and its statistics.
#![allow(clippy::unwrap_used)]

mod compare;
mod corpus;
mod rates;
mod repeating;
mod sequential;

fn rate(passed: u32, runs: u32) -> dryturn_runner::Rate {
    dryturn_runner::Rate {
        passed,
        failed: runs - passed,
        errored: 0,
    }
}
