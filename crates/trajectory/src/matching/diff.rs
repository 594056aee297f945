//! A failed match, as a short diff.

use std::collections::BTreeMap;

use dryturn_text::listed;

use super::verdict::Comparison;
use super::{Fault, Pair};
use crate::Difference;

const SHOWN_FAULTS: usize = 20;
const SHOWN_FIELDS: usize = 5;
/// How many good calls are shown on each side of a bad one.
const CONTEXT: usize = 2;
/// Stands for lines that are left out.
const GAP: &str = "\n  …";

/// Where a line stands in the diff. Lines are sorted by it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// The position of an actual call.
    call: usize,
    slot: Slot,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// Before that call, where the expected call of this position is missing.
    Before(usize),
    /// The line of that call itself.
    At,
}

impl Place {
    fn at(call: usize) -> Self {
        Self {
            call,
            slot: Slot::At,
        }
    }
}

/// A heading that counts the faults, and then the first of them among the calls around them.
pub(super) fn render(comparison: &Comparison<'_>, pairs: &[Pair], faults: &[Fault]) -> String {
    let call_count = comparison.calls.len();
    let mut diff = Diff {
        comparison,
        pairs,
        number_width: call_count.to_string().len(),
        lines: BTreeMap::new(),
    };
    for fault in faults.iter().take(SHOWN_FAULTS) {
        diff.add(fault);
    }

    let mode = comparison.expected.rules.mode;
    let mut text = format!("the calls do not match ({mode}): {}", counts(faults));
    let mut next_call = 0;
    for (place, line) in diff.lines {
        if place.call > next_call {
            text += GAP;
        }
        text += "\n";
        text += &line;
        next_call = match place.slot {
            Slot::Before(_) => place.call,
            Slot::At => place.call + 1,
        };
    }
    if next_call < call_count || faults.len() > SHOWN_FAULTS {
        text += GAP;
    }
    text
}

/// Such as `1 extra, 2 missing`.
fn counts(faults: &[Fault]) -> String {
    let mut counts = BTreeMap::new();
    for fault in faults {
        let label = match fault {
            Fault::Differs { .. } => "different",
            Fault::Missing { .. } => "missing",
            Fault::Extra { .. } => "extra",
            Fault::OutOfOrder { .. } => "out of order",
        };
        *counts.entry(label).or_insert(0) += 1;
    }
    listed(
        counts
            .iter()
            .map(|(label, count)| format!("{count} {label}")),
    )
}

struct Diff<'a> {
    comparison: &'a Comparison<'a>,
    pairs: &'a [Pair],
    /// The width of the column of calls' numbers.
    number_width: usize,
    lines: BTreeMap<Place, String>,
}

impl Diff<'_> {
    /// Adds the line of a fault, and those of the calls around it.
    fn add(&mut self, fault: &Fault) {
        let place = self.place(fault);
        self.lines.insert(place, self.fault_line(fault));
        let start = place.call.saturating_sub(CONTEXT);
        let end = self.comparison.calls.len().min(place.call + CONTEXT + 1);
        for call in start..end {
            if !self.lines.contains_key(&Place::at(call)) {
                self.lines
                    .insert(Place::at(call), self.call_line(' ', call));
            }
        }
    }

    fn place(&self, fault: &Fault) -> Place {
        match *fault {
            Fault::Differs { actual, .. }
            | Fault::Extra { actual }
            | Fault::OutOfOrder { actual, .. } => Place::at(actual),
            // It stands after the partner of the nearest expected call before it that has one.
            Fault::Missing { expected } => {
                let earlier = self.pairs.partition_point(|&(paired, _)| paired < expected);
                let previous_pair = self.pairs[..earlier].last();
                Place {
                    call: previous_pair.map_or(0, |&(_, actual)| actual + 1),
                    slot: Slot::Before(expected),
                }
            }
        }
    }

    fn fault_line(&self, fault: &Fault) -> String {
        let width = self.number_width;
        match fault {
            Fault::Extra { actual } => format!("{} is extra", self.call_line('+', *actual)),
            Fault::OutOfOrder { expected, actual } => {
                let call = self.call_line('>', *actual);
                format!("{call} is out of order: expected as call {}", expected + 1)
            }
            Fault::Missing { expected } => {
                let call = &self.comparison.expected.calls[*expected];
                format!("- {:width$} {call} is missing", "")
            }
            Fault::Differs {
                expected,
                actual,
                fields,
            } => {
                let mut line = self.call_line('~', *actual);
                for detail in self.details(*expected, fields) {
                    line += &format!("\n{:width$}     {detail}", "");
                }
                line
            }
        }
    }

    /// The first fields that differ or, where none can be named, the whole expected call.
    fn details(&self, expected: usize, fields: &[Difference]) -> Vec<String> {
        if fields.is_empty() {
            let call = &self.comparison.expected.calls[expected];
            return vec![format!("expected {call}")];
        }
        let shown = fields.iter().take(SHOWN_FIELDS);
        let mut details: Vec<String> = shown.map(Difference::to_string).collect();
        if fields.len() > SHOWN_FIELDS {
            details.push(format!("and {} more", fields.len() - SHOWN_FIELDS));
        }
        details
    }

    fn call_line(&self, sign: char, position: usize) -> String {
        let call = &self.comparison.calls[position];
        let width = self.number_width;
        let mut line = format!("{sign} {:width$} {call}", position + 1);
        if !call.may_have_started() {
            line += &format!(" ({})", call.describe_outcome());
        }
        line
    }
}
