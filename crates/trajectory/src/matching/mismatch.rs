//! A failed match, as data.

use std::fmt;

use serde::Serialize;

use super::verdict::Comparison;
use super::{Mode, Pair, diff};
use crate::Difference;

/// How a trajectory failed to match. Calls are named by their positions, from 0, in the expected
/// list and in the trajectory.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// The mode of the comparison.
    pub mode: Mode,
    /// The best pairing that was found, as (expected, actual).
    pub pairs: Vec<(usize, usize)>,
    /// What is wrong. There is at least one.
    pub faults: Vec<Fault>,
    diff: String,
}

/// One thing that is wrong with a path.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[expect(
    missing_docs,
    reason = "`expected` and `actual` are positions, as in `Mismatch`"
)]
#[non_exhaustive]
pub enum Fault {
    /// The nearest call to the same tool has other arguments.
    Differs {
        expected: usize,
        actual: usize,
        fields: Vec<Difference>,
    },
    /// An expected call did not happen.
    Missing { expected: usize },
    /// A call was not expected.
    Extra { actual: usize },
    /// A call is right, but in the wrong place.
    OutOfOrder { expected: usize, actual: usize },
}

impl Mismatch {
    pub(super) fn new(comparison: &Comparison<'_>, pairs: Vec<Pair>, faults: Vec<Fault>) -> Self {
        let diff = diff::render(comparison, &pairs, &faults);
        Self {
            mode: comparison.expected.rules.mode,
            pairs,
            faults,
            diff,
        }
    }
}

/// The diff. It numbers calls from 1.
impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.diff)
    }
}
