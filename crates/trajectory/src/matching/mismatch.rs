//! A failed match, as data and as a short diff.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::Mode;
use super::verdict::Comparison;
use crate::Difference;

const SHOWN_FAULTS: usize = 20;
const SHOWN_FIELDS: usize = 5;
/// How many good calls are shown on each side of a bad one.
const CONTEXT: usize = 2;

/// How a trajectory failed to match. Calls are named by their positions, from 0, in the expected
/// list and in the trajectory.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
    pub(super) fn new(
        comparison: &Comparison<'_>,
        pairs: Vec<(usize, usize)>,
        faults: Vec<Fault>,
    ) -> Self {
        let diff = diff(comparison, &pairs, &faults);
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

impl Fault {
    fn label(&self) -> &'static str {
        match self {
            Self::Differs { .. } => "different",
            Self::Missing { .. } => "missing",
            Self::Extra { .. } => "extra",
            Self::OutOfOrder { .. } => "out of order",
        }
    }
}

fn diff(comparison: &Comparison<'_>, pairs: &[(usize, usize)], faults: &[Fault]) -> String {
    let (calls, wanted) = (comparison.calls, &comparison.expected.calls);
    let width = calls.len().to_string().len();
    let actual_line = |sign: char, at: usize| {
        let fate = if calls[at].may_have_started() {
            String::new()
        } else {
            format!(" ({})", calls[at].fate())
        };
        format!("{sign} {:width$} {}{fate}", at + 1, calls[at])
    };
    // Keyed by the actual call before which, or at which, each line stands.
    let mut lines = BTreeMap::new();
    for fault in faults.iter().take(SHOWN_FAULTS) {
        let (at, order, line) = match *fault {
            Fault::Extra { actual } => (
                actual,
                usize::MAX,
                format!("{} is extra", actual_line('+', actual)),
            ),
            Fault::OutOfOrder { expected, actual } => (
                actual,
                usize::MAX,
                format!(
                    "{} is out of order: expected as call {}",
                    actual_line('>', actual),
                    expected + 1
                ),
            ),
            Fault::Differs {
                expected,
                actual,
                ref fields,
            } => {
                let whole = fields
                    .is_empty()
                    .then(|| format!("expected {}", wanted[expected]));
                let more = (fields.len() > SHOWN_FIELDS)
                    .then(|| format!("and {} more", fields.len() - SHOWN_FIELDS));
                let details = fields
                    .iter()
                    .take(SHOWN_FIELDS)
                    .map(ToString::to_string)
                    .chain(whole)
                    .chain(more);
                (
                    actual,
                    usize::MAX,
                    details.fold(actual_line('~', actual), |line, detail| {
                        format!("{line}\n{:width$}     {detail}", "")
                    }),
                )
            }
            Fault::Missing { expected } => {
                let after = pairs[..pairs.partition_point(|pair| pair.0 < expected)]
                    .last()
                    .map_or(0, |pair| pair.1 + 1);
                (
                    after,
                    expected,
                    format!("- {:width$} {} is missing", "", wanted[expected]),
                )
            }
        };
        lines.insert((at, order), line);
        for near in at.saturating_sub(CONTEXT)..calls.len().min(at + CONTEXT + 1) {
            lines
                .entry((near, usize::MAX))
                .or_insert_with(|| actual_line(' ', near));
        }
    }

    let mut counts = BTreeMap::new();
    faults
        .iter()
        .for_each(|fault| *counts.entry(fault.label()).or_insert(0) += 1);
    let counts = dryturn_text::listed(
        counts
            .iter()
            .map(|(label, count)| format!("{count} {label}")),
    );
    let (mut text, mut next) = (
        format!(
            "the calls do not match ({}): {counts}",
            comparison.expected.rules.mode
        ),
        0,
    );
    for ((at, order), line) in lines {
        text += if at > next { "\n  …\n" } else { "\n" };
        text += &line;
        next = at + usize::from(order == usize::MAX);
    }
    if next < calls.len() || faults.len() > SHOWN_FAULTS {
        text += "\n  …";
    }
    text
}
