//! Whether the calls match.

use std::collections::HashSet;

use dryturn_messages::Arguments;

use super::expected::Wanted;
use super::{Expected, ExpectedCall, Mode, Parallel, Undecidable};
use crate::{Args, Call, Trajectory};

/// Two lists of calls. Both are addressed by position: the actual ones by theirs in the trajectory.
pub(super) struct Comparison<'a> {
    pub(super) expected: &'a Expected,
    pub(super) calls: &'a [Call],
    /// The actual calls that count.
    pub(super) seen: Vec<usize>,
}

impl<'a> Comparison<'a> {
    pub(super) fn new(expected: &'a Expected, actual: &'a Trajectory) -> Result<Self, Undecidable> {
        let calls = &actual.calls[..];
        let mut seen = Vec::with_capacity(calls.len());
        seen.extend((0..calls.len()).filter(|&call| expected.rules.calls_seen.sees(&calls[call])));
        let comparison = Self {
            expected,
            calls,
            seen,
        };
        let blind = comparison
            .seen
            .iter()
            .map(|&call| &calls[call])
            .filter(|call| call.arguments == Arguments::NotCaptured);
        let blind: HashSet<&str> = blind.map(|call| call.name.as_str()).collect();
        let unknowable = |call: &&ExpectedCall| {
            (matches!(call.wanted, Wanted::NotCaptured) || blind.contains(&*call.name))
                && !comparison.ignores_arguments(call)
        };
        match expected.calls.iter().find(unknowable) {
            Some(call) => Err(Undecidable(format!(
                "the arguments of {} were not captured, so they cannot be compared",
                call.name
            ))),
            None => Ok(comparison),
        }
    }

    pub(super) fn args(&self, call: &ExpectedCall) -> Args {
        let rules = &self.expected.rules;
        rules
            .args_by_tool
            .get(&call.name)
            .copied()
            .unwrap_or(rules.args)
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
        let (expected, actual) = (&self.expected.calls[expected], &self.calls[actual]);
        expected.name == actual.name
            && (self.ignores_arguments(expected)
                || match (&expected.wanted, &actual.arguments) {
                    (Wanted::Pattern(pattern), Arguments::Object(given)) => {
                        match self.expected.comparators.get(&expected.name) {
                            Some(same) => same(&pattern.to_value(), given),
                            None => pattern.matches(given, self.args(expected)),
                        }
                    }
                    (Wanted::Unreadable(text), Arguments::Unreadable(given)) => text == given,
                    _ => false,
                })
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
        let (mode, wanted, seen) = (
            self.expected.rules.mode,
            self.expected.calls.len(),
            self.seen.len(),
        );
        if (wanted > seen && !mode.allows_missing()) || (seen > wanted && !mode.allows_extra()) {
            return Ok(false);
        }
        Ok(self.first_pairs()?.len() == wanted.min(seen))
    }

    /// The pairs on which the verdict rests: a largest pairing, or the longest start that is in order.
    pub(super) fn first_pairs(&self) -> Result<Vec<(usize, usize)>, Undecidable> {
        let wanted = self.expected.calls.len();
        if !self.expected.rules.mode.is_ordered() {
            return self.pairs(&(0..wanted).collect::<Vec<_>>(), &self.seen);
        }
        let mut pairs = Vec::with_capacity(wanted);
        for group in self.seen.chunk_by(|&a, &b| self.rank(a) == self.rank(b)) {
            let before = pairs.len();
            match group {
                &[only] => pairs
                    .extend((before < wanted && self.fits(before, only)).then_some((before, only))),
                _ => pairs.extend(self.longest_run(before, group)?),
            }
            if self.expected.rules.mode == Mode::Strict && pairs.len() - before < group.len() {
                break;
            }
        }
        Ok(pairs)
    }

    /// Pairs as many expected calls as possible, from `first` on without a gap, with calls of `group`.
    /// Taking the most can never hurt a later group, which is left with less to do.
    fn longest_run(
        &self,
        first: usize,
        group: &[usize],
    ) -> Result<Vec<(usize, usize)>, Undecidable> {
        let mut too_many = group.len().min(self.expected.calls.len() - first) + 1;
        let (mut best, mut tried) = (Vec::new(), too_many - 1);
        while tried > best.len() {
            let pairs = self.pairs(&(first..first + tried).collect::<Vec<_>>(), group)?;
            if pairs.len() == tried {
                best = pairs
            } else {
                too_many = tried
            }
            tried = best.len().midpoint(too_many);
        }
        Ok(best)
    }
}
