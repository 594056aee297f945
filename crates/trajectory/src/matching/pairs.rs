//! The largest pairing of some expected calls with some actual ones, in time near their number.

use std::cell::OnceCell;

use dryturn_messages::Arguments;
use foldhash::HashSet;

use super::expected::Wanted;
use super::groups::Groups;
use super::verdict::Comparison;
use super::{ExpectedCall, Undecidable};
use crate::pattern::{Keys, hash, leaves};
use crate::{Args, pairing};

/// Up to this many actual calls, trying them all beats building an index.
const FEW: usize = 32;
const MAX_TESTS: usize = 30_000_000;
const MAX_EDGES: usize = 2_000_000;

impl Comparison<'_> {
    /// A largest pairing, in the order of `expected`.
    pub(super) fn pairs(
        &self,
        expected: &[usize],
        actual: &[usize],
    ) -> Result<Vec<(usize, usize)>, Undecidable> {
        if actual.len() <= FEW
            && let Some(pairs) = self.first_fits(expected, actual)
        {
            return Ok(pairs);
        }
        // The tools whose arguments tell one call from another.
        let wanted = expected.iter().map(|&call| &self.expected.calls[call]);
        let mut examined = HashSet::default();
        wanted
            .filter(|call| !self.ignores_arguments(call))
            .for_each(|call| {
                examined.insert(call.name.as_str());
            });
        let left = Keys::of(expected, |keys, call| self.expected_key(keys, call));
        let right = Keys::of(actual, |keys, call| self.actual_key(keys, call, &examined));
        let (left, right) = (Groups::new(expected, &left), Groups::new(actual, &right));
        let edges = self.edges(&left, &right, &examined)?;
        let flows = pairing::pair(&left.sizes, &right.sizes, &edges);

        let (mut next_wanted, mut next_given) = (left.dealer(), right.dealer());
        let mut pairs = Vec::with_capacity(expected.len().min(actual.len()));
        for (&(l, r), flow) in edges.iter().zip(flows) {
            pairs.extend((0..flow).map(|_| (next_wanted(l), next_given(r))));
        }
        pairs.sort();
        Ok(pairs)
    }

    /// Gives each expected call the first free one that fits. That is a largest pairing only if it
    /// uses up one side, and is otherwise thrown away.
    fn first_fits(&self, expected: &[usize], actual: &[usize]) -> Option<Vec<(usize, usize)>> {
        let (mut pairs, mut taken) = (Vec::with_capacity(actual.len()), [false; FEW]);
        for &wanted in expected {
            if let Some(free) =
                (0..actual.len()).find(|&at| !taken[at] && self.fits(wanted, actual[at]))
            {
                taken[free] = true;
                pairs.push((wanted, actual[free]));
            }
        }
        (pairs.len() == expected.len().min(actual.len())).then_some(pairs)
    }

    fn expected_key(&self, keys: &mut Keys, call: usize) {
        let call = &self.expected.calls[call];
        keys.text(&call.name);
        match &call.wanted {
            _ if self.ignores_arguments(call) => {}
            Wanted::Pattern(pattern) => keys.pattern(pattern),
            Wanted::Unreadable(text) => keys.unreadable(text),
            Wanted::Anything | Wanted::NotCaptured => {}
        }
    }

    fn actual_key(&self, keys: &mut Keys, call: usize, examined: &HashSet<&str>) {
        let call = &self.calls[call];
        keys.text(&call.name);
        match &call.arguments {
            _ if !examined.contains(call.name.as_str()) => {}
            Arguments::Object(arguments) => keys.value(arguments),
            Arguments::Unreadable(text) => keys.unreadable(text),
            Arguments::NotCaptured => {}
        }
    }

    /// Whether the calls that fit this one are just those with its key.
    fn fits_by_key(&self, call: &ExpectedCall, examined: &HashSet<&str>) -> bool {
        match &call.wanted {
            _ if self.ignores_arguments(call) => !examined.contains(call.name.as_str()),
            Wanted::Pattern(pattern) => {
                pattern.as_literal().is_some()
                    && self.args(call) == Args::Exact
                    && !self.has_comparator(call)
            }
            _ => true,
        }
    }

    /// Which groups may pair. A literal is looked up, and a pattern is tried only on the calls that
    /// share its rarest leaf.
    fn edges(
        &self,
        left: &Groups<'_>,
        right: &Groups<'_>,
        examined: &HashSet<&str>,
    ) -> Result<Vec<(usize, usize)>, Undecidable> {
        let (index, mut edges, mut tests) =
            (OnceCell::new(), Vec::with_capacity(left.leaders.len()), 0);
        for (l, &(key, wanted)) in left.leaders.iter().enumerate() {
            let call = &self.expected.calls[wanted];
            if self.fits_by_key(call, examined) {
                edges.extend(right.by_key.get(key).map(|&r| (l, r)));
                continue;
            }
            let candidates = self.candidates(call, index.get_or_init(|| self.index(right)));
            let groups = candidates.iter().map(|&(_, r)| r);
            edges.extend(
                groups
                    .filter(|&r| self.fits(wanted, right.leaders[r].1))
                    .map(|r| (l, r)),
            );
            tests += candidates.len();
            if tests > MAX_TESTS || edges.len() > MAX_EDGES {
                return Err(Undecidable(format!(
                    "pairing the calls to {} is past the limit of {MAX_TESTS} comparisons or {MAX_EDGES} possible pairs; give each pattern a literal field",
                    call.name
                )));
            }
        }
        Ok(edges)
    }

    /// The shortest stretch of `index` that has every group that may fit `call`.
    fn candidates<'i>(&self, call: &ExpectedCall, index: &'i [(u64, usize)]) -> &'i [(u64, usize)] {
        let having = |leaf| {
            let from = &index[index.partition_point(|entry| entry.0 < leaf)..];
            &from[..from.partition_point(|entry| entry.0 == leaf)]
        };
        let mut fewest = having(hash(&call.name));
        if let Wanted::Pattern(pattern) = &call.wanted
            && !self.ignores_arguments(call)
            && !self.has_comparator(call)
        {
            pattern.leaves(hash(&call.name), &mut |leaf| {
                if fewest.len() > 1 {
                    fewest = std::cmp::min_by_key(fewest, having(leaf), |found| found.len());
                }
            });
        }
        fewest
    }

    /// Each group under its tool's name and under each of its leaves, sorted.
    fn index(&self, groups: &Groups<'_>) -> Vec<(u64, usize)> {
        let mut index = Vec::new();
        for (group, &(_, leader)) in groups.leaders.iter().enumerate() {
            let call = &self.calls[leader];
            index.push((hash(&call.name), group));
            if let Arguments::Object(arguments) = &call.arguments {
                leaves(arguments, hash(&call.name), &mut |leaf| {
                    index.push((leaf, group))
                });
            }
        }
        index.sort_unstable();
        index
    }
}
