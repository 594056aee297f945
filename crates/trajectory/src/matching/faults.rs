//! Why the calls do not match.

use dryturn_messages::Arguments;

use super::verdict::Comparison;
use super::{Fault, Mismatch, Mode, Pair};
use crate::{Difference, Undecidable};

/// For how many unpaired calls the nearest call is looked for.
const MAX_EXPLAINED: usize = 20;
/// Among how many calls it is looked for.
const MAX_CANDIDATES: usize = 200;

/// The positions of the calls that are in no pair.
struct Unpaired {
    missing: Vec<usize>,
    extra: Vec<usize>,
}

/// Two calls to one tool whose arguments differ.
struct NearMiss {
    pair: Pair,
    fields: Vec<Difference>,
}

impl Comparison<'_> {
    pub(super) fn mismatch(&self) -> Result<Option<Mismatch>, Undecidable> {
        let mut pairs = self.deciding_pairs()?;
        if self.are_enough(pairs.len()) {
            return Ok(None);
        }
        let mode = self.expected.rules.mode;
        let mut faults = Vec::new();
        if mode.is_ordered() {
            self.pair_the_rest(&mut pairs)?;
            faults = self.out_of_order(&pairs);
        }
        let mut unpaired = self.unpaired(&pairs);
        faults.extend(self.take_near_misses(&mut unpaired));
        if !mode.allows_missing() {
            for expected in unpaired.missing {
                faults.push(Fault::Missing { expected });
            }
        }
        if !mode.allows_extra() {
            for actual in unpaired.extra {
                faults.push(Fault::Extra { actual });
            }
        }
        Ok(Some(Mismatch::new(self, pairs, faults)))
    }

    fn unpaired(&self, pairs: &[Pair]) -> Unpaired {
        let mut is_missing = vec![true; self.expected.calls.len()];
        let mut is_extra = vec![true; self.calls.len()];
        for &(expected, actual) in pairs {
            is_missing[expected] = false;
            is_extra[actual] = false;
        }
        let missing = (0..is_missing.len()).filter(|&call| is_missing[call]);
        let extra = self.seen.iter().copied().filter(|&call| is_extra[call]);
        Unpaired {
            missing: missing.collect(),
            extra: extra.collect(),
        }
    }

    /// Extends the start that was in order, preferring pairs that keep the order.
    fn pair_the_rest(&self, pairs: &mut Vec<Pair>) -> Result<(), Undecidable> {
        let rank_reached = pairs.last().map_or(0, |&(_, actual)| self.rank(actual));
        if self.expected.rules.mode == Mode::Strict {
            // The two lists may also end alike.
            let Unpaired { missing, extra } = self.unpaired(pairs);
            let from_the_end = missing.into_iter().rev().zip(extra.into_iter().rev());
            pairs
                .extend(from_the_end.take_while(|&(expected, actual)| self.fits(expected, actual)));
        }
        // First with the calls that came after that start, and then with any.
        for lowest_rank in [rank_reached, 0] {
            let Unpaired { missing, mut extra } = self.unpaired(pairs);
            extra.retain(|&actual| self.rank(actual) >= lowest_rank);
            pairs.extend(self.largest_pairing(&missing, &extra)?);
        }
        pairs.sort_unstable();
        Ok(())
    }

    /// The fewest pairs that have to move for the rest to be in order.
    fn out_of_order(&self, pairs: &[Pair]) -> Vec<Fault> {
        let ranks: Vec<usize> = pairs.iter().map(|&(_, actual)| self.rank(actual)).collect();
        let mut faults = Vec::new();
        for (&(expected, actual), stays) in pairs.iter().zip(longest_sorted_subsequence(&ranks)) {
            if !stays {
                faults.push(Fault::OutOfOrder { expected, actual });
            }
        }
        faults
    }

    /// Takes out of `unpaired` each call that is at fault, together with the call to the same tool
    /// on the other side that differs least from it.
    fn take_near_misses(&self, unpaired: &mut Unpaired) -> Vec<Fault> {
        let extra_is_at_fault = self.expected.rules.mode.allows_missing();
        let at_fault = if extra_is_at_fault {
            &unpaired.extra
        } else {
            &unpaired.missing
        };
        let to_explain: Vec<usize> = at_fault.iter().copied().take(MAX_EXPLAINED).collect();
        let mut faults = Vec::new();
        for call in to_explain {
            let nearest = if extra_is_at_fault {
                self.nearest(unpaired.missing.iter().map(|&expected| (expected, call)))
            } else {
                self.nearest(unpaired.extra.iter().map(|&actual| (call, actual)))
            };
            let Some(NearMiss { pair, fields }) = nearest else {
                continue;
            };
            let (expected, actual) = pair;
            remove_sorted(&mut unpaired.missing, expected);
            remove_sorted(&mut unpaired.extra, actual);
            faults.push(Fault::Differs {
                expected,
                actual,
                fields,
            });
        }
        faults
    }

    /// Of the candidates whose two calls are to one tool, the one that differs in the fewest fields.
    fn nearest(&self, candidates: impl Iterator<Item = Pair>) -> Option<NearMiss> {
        candidates
            .filter(|&(expected, actual)| {
                self.expected.calls[expected].name == self.calls[actual].name
            })
            .take(MAX_CANDIDATES)
            .map(|pair| NearMiss {
                pair,
                fields: self.differences(pair),
            })
            .min_by_key(|miss| miss.fields.len())
    }

    fn differences(&self, (expected, actual): Pair) -> Vec<Difference> {
        let expected = &self.expected.calls[expected];
        if let Some(pattern) = self.expected.compared_pattern(expected)
            && let Arguments::Object(given) = &self.calls[actual].arguments
        {
            pattern.differences(given, self.args(expected))
        } else {
            Vec::new()
        }
    }
}

fn remove_sorted(positions: &mut Vec<usize>, position: usize) {
    if let Ok(index) = positions.binary_search(&position) {
        positions.remove(index);
    }
}

/// For each value, whether it is part of one longest subsequence that never goes down.
fn longest_sorted_subsequence(values: &[usize]) -> Vec<bool> {
    // `ends[n]` is where the subsequence of n + 1 values with the lowest last value ends.
    let mut ends: Vec<usize> = Vec::new();
    // For each value, the one before it in the longest subsequence that it ends.
    let mut previous = Vec::with_capacity(values.len());
    for (index, &value) in values.iter().enumerate() {
        let length = ends.partition_point(|&end| values[end] <= value);
        previous.push(ends[..length].last().copied());
        if length == ends.len() {
            ends.push(index);
        } else {
            ends[length] = index;
        }
    }
    let mut is_part = vec![false; values.len()];
    let mut next = ends.last().copied();
    while let Some(index) = next {
        is_part[index] = true;
        next = previous[index];
    }
    is_part
}
