//! Matching a trajectory against the calls that were expected.
//!
//! `verdict` says whether they match, using the pairings that `pairs` finds. Only if they do not,
//! `faults` works out what is wrong and `diff` puts that in words.

mod diff;
mod evidence;
mod expected;
mod expected_call;
mod faults;
mod groups;
mod index;
mod mismatch;
mod pairs;
mod rules;
mod verdict;

pub use expected::Expected;
pub use expected_call::ExpectedCall;
pub use mismatch::{Fault, Mismatch};
pub use rules::{CallsSeen, Mode, Parallel, Rules};

/// The position of an expected call, and that of the actual call which it is paired with.
type Pair = (usize, usize);
