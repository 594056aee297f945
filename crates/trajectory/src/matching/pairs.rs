//! The largest pairing of some expected calls with some actual ones, in time near their number.

use std::cell::OnceCell;

use dryturn_messages::Arguments;
use foldhash::{HashMap, HashMapExt};

use super::Undecidable;
use super::expected::Wanted;
use super::verdict::Comparison;
use crate::pattern::{digest, hash, leaves};
use crate::{Args, pairing, same_value};

/// Up to this many actual calls, trying them all beats building an index.
const FEW: usize = 32;
const MAX_TESTS: usize = 30_000_000;
const MAX_EDGES: usize = 2_000_000;

/// Items in groups of equals.
struct Groups {
    /// The first item of each group.
    leaders: Vec<usize>,
    sizes: Vec<usize>,
    /// The group of each item.
    of: Vec<usize>,
    /// The group that first had a hash. Any whose hash was taken has the next that is free.
    by_hash: HashMap<u64, usize>,
}

impl Groups {
    fn new(
        items: &[usize],
        hash: impl Fn(usize) -> u64,
        equal: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut groups = Self {
            leaders: Vec::new(),
            sizes: Vec::new(),
            of: Vec::with_capacity(items.len()),
            by_hash: HashMap::with_capacity(items.len()),
        };
        for &item in items {
            let group =
                groups.find(hash(item), |leader| equal(leader, item)).unwrap_or_else(|free| {
                    groups.by_hash.insert(free, groups.leaders.len());
                    groups.leaders.push(item);
                    groups.sizes.push(0);
                    groups.leaders.len() - 1
                });
            groups.sizes[group] += 1;
            groups.of.push(group);
        }
        groups
    }

    /// The group whose leader is `wanted`, or else the free hash at which it would be.
    fn find(&self, mut hash: u64, wanted: impl Fn(usize) -> bool) -> Result<usize, u64> {
        while let Some(&group) = self.by_hash.get(&hash) {
            if wanted(self.leaders[group]) {
                return Ok(group);
            }
            hash = hash.wrapping_add(1);
        }
        Err(hash)
    }

    /// The items, one group after another, and where each group starts.
    fn members(&self, items: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let starts: Vec<usize> = self
            .sizes
            .iter()
            .scan(0, |end, size| Some(std::mem::replace(end, *end + size)))
            .collect();
        let (mut members, mut next) = (vec![0; items.len()], starts.clone());
        for (&item, &group) in items.iter().zip(&self.of) {
            members[next[group]] = item;
            next[group] += 1;
        }
        (members, starts)
    }
}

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
        let left = Groups::new(
            expected,
            |call| self.expected_hash(call),
            |a, b| self.expected_alike(a, b),
        );
        let right =
            Groups::new(actual, |call| self.actual_hash(call), |a, b| self.actual_alike(a, b));
        let edges = self.edges(&left, &right)?;
        let flows = pairing::pair(&left.sizes, &right.sizes, &edges);

        let ((wanted, mut next_wanted), (given, mut next_given)) =
            (left.members(expected), right.members(actual));
        let mut pairs = Vec::with_capacity(expected.len().min(actual.len()));
        for (&(l, r), flow) in edges.iter().zip(flows) {
            pairs
                .extend((0..flow).map(|offset| {
                    (wanted[next_wanted[l] + offset], given[next_given[r] + offset])
                }));
            next_wanted[l] += flow;
            next_given[r] += flow;
        }
        pairs.sort_unstable();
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

    /// Which groups may pair. A literal is looked up, and a pattern is tried only on the calls that
    /// share its rarest leaf.
    fn edges(&self, left: &Groups, right: &Groups) -> Result<Vec<(usize, usize)>, Undecidable> {
        let (index, mut edges, mut tests) =
            (OnceCell::new(), Vec::with_capacity(left.leaders.len()), 0);
        for (l, &wanted) in left.leaders.iter().enumerate() {
            let call = &self.expected.calls[wanted];
            let pattern = match &call.wanted {
                Wanted::Pattern(pattern)
                    if !self.ignores_arguments(call) && !self.has_comparator(call) =>
                {
                    Some(pattern)
                }
                _ => None,
            };
            if pattern.is_some_and(|pattern| pattern.as_literal().is_some())
                && self.args(call) == Args::Exact
            {
                edges.extend(
                    right
                        .find(self.expected_hash(wanted), |leader| self.fits(wanted, leader))
                        .ok()
                        .map(|r| (l, r)),
                );
                continue;
            }
            let index = index.get_or_init(|| self.index(right));
            let having = |leaf| {
                &index[index.partition_point(|entry| entry.0 < leaf)
                    ..index.partition_point(|entry| entry.0 <= leaf)]
            };
            let mut candidates = having(hash(&call.name));
            if let Some(pattern) = pattern {
                pattern.leaves(hash(&call.name), &mut |leaf| {
                    if candidates.len() > 1 {
                        candidates =
                            std::cmp::min_by_key(candidates, having(leaf), |found| found.len());
                    }
                });
            }
            tests += candidates.len();
            edges.extend(
                candidates
                    .iter()
                    .filter(|(_, r)| self.fits(wanted, right.leaders[*r]))
                    .map(|&(_, r)| (l, r)),
            );
            if tests > MAX_TESTS || edges.len() > MAX_EDGES {
                return Err(Undecidable(format!(
                    "pairing the calls to {} is past the limit of {MAX_TESTS} comparisons or {MAX_EDGES} possible pairs; give each pattern a literal field",
                    call.name
                )));
            }
        }
        Ok(edges)
    }

    /// Each group under its tool's name and under each of its leaves, sorted.
    fn index(&self, groups: &Groups) -> Vec<(u64, usize)> {
        let mut index = Vec::new();
        for (group, call) in groups.leaders.iter().map(|&leader| &self.calls[leader]).enumerate() {
            index.push((hash(&call.name), group));
            if let Arguments::Object(arguments) = &call.arguments {
                leaves(arguments, hash(&call.name), &mut |leaf| index.push((leaf, group)));
            }
        }
        index.sort_unstable();
        index
    }

    fn expected_hash(&self, call: usize) -> u64 {
        let call = &self.expected.calls[call];
        hash((
            &call.name,
            match &call.wanted {
                _ if self.ignores_arguments(call) => 0,
                Wanted::Pattern(pattern) => pattern.digest(),
                Wanted::Unreadable(text) => hash(text),
                Wanted::Anything | Wanted::NotCaptured => 0,
            },
        ))
    }

    fn expected_alike(&self, a: usize, b: usize) -> bool {
        let (a, b) = (&self.expected.calls[a], &self.expected.calls[b]);
        a.name == b.name
            && match (&a.wanted, &b.wanted) {
                _ if self.ignores_arguments(a) && self.ignores_arguments(b) => true,
                (Wanted::Pattern(a), Wanted::Pattern(b)) => a.alike(b),
                (Wanted::Unreadable(a), Wanted::Unreadable(b)) => a == b,
                _ => false,
            }
    }

    fn actual_hash(&self, call: usize) -> u64 {
        let call = &self.calls[call];
        hash((
            &call.name,
            match &call.arguments {
                Arguments::Object(arguments) => digest(arguments),
                Arguments::Unreadable(text) => hash(text),
                Arguments::NotCaptured => 0,
            },
        ))
    }

    fn actual_alike(&self, a: usize, b: usize) -> bool {
        let (a, b) = (&self.calls[a], &self.calls[b]);
        a.name == b.name
            && match (&a.arguments, &b.arguments) {
                (Arguments::Object(a), Arguments::Object(b)) => same_value(a, b),
                (a, b) => a == b,
            }
    }
}
