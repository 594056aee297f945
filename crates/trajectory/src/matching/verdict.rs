//! Whether the calls match.

use std::collections::HashSet;

use dryturn_messages::Arguments;

use super::expected_call::Wanted;
use super::{Expected, ExpectedCall, Mode, Pair, Parallel};
use crate::{Args, Call, Trajectory, Undecidable};

/// Two lists of calls. Both are addressed by position: the actual ones by theirs in the trajectory.
pub(super) struct Comparison<'a> {
    pub(super) expected: &'a Expected,
    pub(super) calls: &'a [Call],
    /// The actual calls that count.
    pub(super) seen: Vec<usize>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(expected: &'a Expected, actual: &'a Trajectory) -> Result<Self, Undecidable> {
        expected.require_sight(actual)?;
        expected.require_order(actual)?;
        let calls = &actual.calls[..];
        let mut seen = Vec::with_capacity(calls.len());
        seen.extend((0..calls.len()).filter(|&call| expected.rules.calls_seen.sees(&calls[call])));
        let comparison = Self {
            expected,
            calls,
            seen,
        };
        comparison.require_captured_arguments()?;
        Ok(comparison)
    }

    /// Fails if arguments that would have to be compared are unknown, on either side.
    fn require_captured_arguments(&self) -> Result<(), Undecidable> {
        let mut uncaptured_tools = HashSet::new();
        for &position in &self.seen {
            let call = &self.calls[position];
            if call.arguments == Arguments::NotCaptured {
                uncaptured_tools.insert(call.name.as_str());
            }
        }
        for call in &self.expected.calls {
            let is_uncaptured = matches!(call.wanted, Wanted::NotCaptured)
                || uncaptured_tools.contains(call.name.as_str());
            if is_uncaptured && !self.ignores_arguments(call) {
                return Err(Undecidable(format!(
                    "the arguments of {} were not captured, so they cannot be compared",
                    call.name
                )));
            }
        }
        Ok(())
    }

    /// How this call's arguments compare.
    pub(super) fn args(&self, call: &ExpectedCall) -> Args {
        self.expected.rules.args_of(&call.name)
    }

    pub(super) fn has_comparator(&self, call: &ExpectedCall) -> bool {
        self.expected.comparators.contains_key(&call.name)
    }

    pub(super) fn ignores_arguments(&self, call: &ExpectedCall) -> bool {
        matches!(call.wanted, Wanted::Anything)
            || (self.args(call) == Args::Ignore && !self.has_comparator(call))
    }

    /// Whether these two calls may be a pair.
    pub(super) fn fits(&self, expected: usize, actual: usize) -> bool {
        let expected = &self.expected.calls[expected];
        let actual = &self.calls[actual];
        if expected.name != actual.name {
            return false;
        }
        if self.ignores_arguments(expected) {
            return true;
        }
        match (&expected.wanted, &actual.arguments) {
            (Wanted::Pattern(pattern), Arguments::Object(given)) => {
                match self.expected.comparators.get(&expected.name) {
                    Some(same) => same(&pattern.to_value(), given),
                    None => pattern.matches(given, self.args(expected)),
                }
            }
            (Wanted::Unreadable(text), Arguments::Unreadable(given)) => text == given,
            _ => false,
        }
    }

    /// Where an actual call stands in the order. Calls that may swap stand together.
    pub(super) fn rank(&self, actual: usize) -> usize {
        if self.expected.rules.parallel == Parallel::AnyOrder {
            self.calls[actual].step
        } else {
            actual
        }
    }

    pub(super) fn holds(&self) -> Result<bool, Undecidable> {
        let most_pairs = self.expected.calls.len().min(self.seen.len());
        // The lengths alone may rule out a match, which saves pairing the calls.
        if !self.are_enough(most_pairs) {
            return Ok(false);
        }
        Ok(self.are_enough(self.deciding_pairs()?.len()))
    }

    /// Whether so many pairs leave over only the calls that the mode allows.
    pub(super) fn are_enough(&self, pairs: usize) -> bool {
        let mode = self.expected.rules.mode;
        let has_missing = pairs < self.expected.calls.len();
        let has_extra = pairs < self.seen.len();
        (!has_missing || mode.allows_missing()) && (!has_extra || mode.allows_extra())
    }

    /// The pairs on which the verdict rests: a largest pairing, or the longest start that is in order.
    pub(super) fn deciding_pairs(&self) -> Result<Vec<Pair>, Undecidable> {
        if self.expected.rules.mode.is_ordered() {
            return self.ordered_pairs();
        }
        let all_expected: Vec<usize> = (0..self.expected.calls.len()).collect();
        self.largest_pairing(&all_expected, &self.seen)
    }

    /// Pairs the expected calls from the first on, with the actual calls of one rank after another.
    fn ordered_pairs(&self) -> Result<Vec<Pair>, Undecidable> {
        let expected_count = self.expected.calls.len();
        let mut pairs = Vec::with_capacity(expected_count);
        for group in self.seen.chunk_by(|&a, &b| self.rank(a) == self.rank(b)) {
            let next = pairs.len();
            if let &[actual] = group {
                if next < expected_count && self.fits(next, actual) {
                    pairs.push((next, actual));
                }
            } else {
                pairs.extend(self.longest_run(next, group)?);
            }
            let has_extra = pairs.len() - next < group.len();
            if has_extra && self.expected.rules.mode == Mode::Strict {
                break;
            }
        }
        Ok(pairs)
    }

    /// Pairs as many expected calls as possible, from `first` on without a gap, with calls of `group`.
    /// Taking the most can never hurt a later group, which is left with less to do.
    fn longest_run(&self, first: usize, group: &[usize]) -> Result<Vec<Pair>, Undecidable> {
        // A binary search on the length, which tries the greatest first.
        let mut length = group.len().min(self.expected.calls.len() - first);
        let mut too_long = length + 1;
        let mut best = Vec::new();
        while length > best.len() {
            let expected: Vec<usize> = (first..first + length).collect();
            let pairs = self.largest_pairing(&expected, group)?;
            if pairs.len() == length {
                best = pairs;
            } else {
                too_long = length;
            }
            length = best.len().midpoint(too_long);
        }
        Ok(best)
    }
}
