//! Why the calls do not match.

use dryturn_messages::Arguments;

use super::expected::Wanted;
use super::verdict::Comparison;
use super::{Fault, Mismatch, Mode, Undecidable};
use crate::Difference;

/// For how many unpaired calls the nearest is looked for, and among how many.
const EXPLAINED: usize = 20;
const CANDIDATES: usize = 200;

impl Comparison<'_> {
    pub(super) fn mismatch(&self) -> Result<Option<Mismatch>, Undecidable> {
        let mode = self.expected.rules.mode;
        let mut pairs = self.first_pairs()?;
        let (all_wanted, all_given) = (
            pairs.len() == self.expected.calls.len(),
            pairs.len() == self.seen.len(),
        );
        if (all_wanted || mode.allows_missing()) && (all_given || mode.allows_extra()) {
            return Ok(None);
        }
        let mut faults = Vec::new();
        if mode.is_ordered() {
            self.pair_the_rest(&mut pairs)?;
            faults.extend(self.out_of_order(&pairs));
        }
        let (mut missing, mut extra) = self.unpaired(&pairs);
        if mode.allows_missing() {
            faults.extend(
                self.near_misses(&mut extra, &mut missing, |actual, expected| {
                    (expected, actual)
                }),
            );
        } else {
            faults.extend(
                self.near_misses(&mut missing, &mut extra, |expected, actual| {
                    (expected, actual)
                }),
            );
            faults.extend(
                missing
                    .into_iter()
                    .map(|expected| Fault::Missing { expected }),
            );
        }
        faults.extend(
            extra
                .into_iter()
                .filter(|_| !mode.allows_extra())
                .map(|actual| Fault::Extra { actual }),
        );
        Ok(Some(Mismatch::new(self, pairs, faults)))
    }

    fn unpaired(&self, pairs: &[(usize, usize)]) -> (Vec<usize>, Vec<usize>) {
        let (mut wanted, mut given) = (
            vec![true; self.expected.calls.len()],
            vec![true; self.calls.len()],
        );
        pairs
            .iter()
            .for_each(|&(expected, actual)| (wanted[expected], given[actual]) = (false, false));
        (
            (0..wanted.len()).filter(|&call| wanted[call]).collect(),
            self.seen
                .iter()
                .copied()
                .filter(|&call| given[call])
                .collect(),
        )
    }

    /// Extends the start that was in order, preferring pairs that keep the order.
    fn pair_the_rest(&self, pairs: &mut Vec<(usize, usize)>) -> Result<(), Undecidable> {
        let reached = pairs.last().map_or(0, |&(_, actual)| self.rank(actual));
        if self.expected.rules.mode == Mode::Strict {
            let (missing, extra) = self.unpaired(pairs);
            let tail = missing.into_iter().rev().zip(extra.into_iter().rev());
            pairs.extend(tail.take_while(|&(expected, actual)| self.fits(expected, actual)));
        }
        for from in [reached, 0] {
            let (missing, mut extra) = self.unpaired(pairs);
            extra.retain(|&actual| self.rank(actual) >= from);
            pairs.extend(self.pairs(&missing, &extra)?);
        }
        pairs.sort_unstable();
        Ok(())
    }

    /// The fewest pairs that have to move: all but a longest run that is in order.
    fn out_of_order(&self, pairs: &[(usize, usize)]) -> Vec<Fault> {
        let rank = |pair: usize| self.rank(pairs[pair].1);
        let (mut ends, mut before) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
        for pair in 0..pairs.len() {
            let length = ends.partition_point(|&end| rank(end) <= rank(pair));
            before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
            if length == ends.len() {
                ends.push(pair)
            } else {
                ends[length] = pair
            }
        }
        let mut moved = vec![true; pairs.len()];
        std::iter::successors(ends.last().copied(), |&pair| before[pair])
            .for_each(|pair| moved[pair] = false);
        pairs
            .iter()
            .zip(moved)
            .filter(|(_, moved)| *moved)
            .map(|(&(expected, actual), _)| Fault::OutOfOrder { expected, actual })
            .collect()
    }

    /// Takes out of both lists the calls to one tool that differ least. `as_pair` puts an item of
    /// each in the order (expected, actual).
    fn near_misses(
        &self,
        at_fault: &mut Vec<usize>,
        others: &mut Vec<usize>,
        as_pair: fn(usize, usize) -> (usize, usize),
    ) -> Vec<Fault> {
        let (mut found, mut looked_at) = (Vec::new(), 0);
        at_fault.retain(|&call| {
            looked_at += 1;
            let same_tool = |&(_, (expected, actual)): &(usize, (usize, usize))| {
                self.expected.calls[expected].name == self.calls[actual].name
            };
            let candidates = others
                .iter()
                .map(|&other| as_pair(call, other))
                .enumerate()
                .filter(same_tool);
            let compared = candidates
                .take(if looked_at > EXPLAINED { 0 } else { CANDIDATES })
                .map(|(at, pair)| (at, pair, self.differences(pair)));
            let Some((at, (expected, actual), fields)) =
                compared.min_by_key(|(_, _, fields)| fields.len())
            else {
                return true;
            };
            others.remove(at);
            found.push(Fault::Differs {
                expected,
                actual,
                fields,
            });
            false
        });
        found
    }

    fn differences(&self, (expected, actual): (usize, usize)) -> Vec<Difference> {
        let expected = &self.expected.calls[expected];
        match (&expected.wanted, &self.calls[actual].arguments) {
            (Wanted::Pattern(pattern), Arguments::Object(given))
                if !self.has_comparator(expected) =>
            {
                pattern.differences(given, self.args(expected))
            }
            _ => Vec::new(),
        }
    }
}
