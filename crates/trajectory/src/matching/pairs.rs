//! The largest pairing of some expected calls with some actual ones, in time near their number.

use dryturn_messages::Arguments;
use foldhash::HashSet;

use super::expected_call::Wanted;
use super::groups::Groups;
use super::index::Index;
use super::verdict::Comparison;
use super::{ExpectedCall, Pair};
use crate::pattern::Keys;
use crate::{Args, Call, Undecidable, pairing};

/// Up to this many actual calls, trying them all beats building an index.
const FEW: usize = 32;
const MAX_TESTS: usize = 30_000_000;
const MAX_EDGES: usize = 2_000_000;

impl Comparison<'_> {
    /// A largest pairing of the calls at these positions, in the order of `expected`.
    pub(super) fn largest_pairing(
        &self,
        expected: &[usize],
        actual: &[usize],
    ) -> Result<Vec<Pair>, Undecidable> {
        let most_pairs = expected.len().min(actual.len());
        if actual.len() <= FEW {
            let pairs = self.greedy_pairing(expected, actual);
            // Only one that uses up a side is sure to be a largest.
            if pairs.len() == most_pairs {
                return Ok(pairs);
            }
        }
        let compared_tools = self.compared_tools(expected);
        let expected_keys = Keys::of(expected, |keys, position| {
            self.write_expected_key(keys, &self.expected.calls[position]);
        });
        let actual_keys = Keys::of(actual, |keys, position| {
            write_actual_key(keys, &self.calls[position], &compared_tools);
        });
        let expected = Groups::new(expected, &expected_keys);
        let actual = Groups::new(actual, &actual_keys);
        let edges = self.edges(&expected, &actual, &compared_tools)?;
        let counts = pairing::pair(&expected.sizes, &actual.sizes, &edges);

        let mut expected = expected.members();
        let mut actual = actual.members();
        let mut pairs = Vec::with_capacity(most_pairs);
        for (&(expected_group, actual_group), count) in edges.iter().zip(counts) {
            for _ in 0..count {
                pairs.push((expected.take(expected_group), actual.take(actual_group)));
            }
        }
        pairs.sort();
        Ok(pairs)
    }

    /// Gives each expected call the first free one that fits, among at most [`FEW`].
    fn greedy_pairing(&self, expected: &[usize], actual: &[usize]) -> Vec<Pair> {
        let mut pairs = Vec::with_capacity(actual.len());
        let mut taken = [false; FEW];
        for &wanted in expected {
            let free = (0..actual.len()).find(|&at| !taken[at] && self.fits(wanted, actual[at]));
            if let Some(at) = free {
                taken[at] = true;
                pairs.push((wanted, actual[at]));
            }
        }
        pairs
    }

    /// The tools whose arguments matter to any of these expected calls.
    fn compared_tools(&self, expected: &[usize]) -> HashSet<&str> {
        let mut tools = HashSet::default();
        for &position in expected {
            let call = &self.expected.calls[position];
            if !self.ignores_arguments(call) {
                tools.insert(call.name.as_str());
            }
        }
        tools
    }

    fn write_expected_key(&self, keys: &mut Keys, call: &ExpectedCall) {
        keys.text(&call.name);
        if self.ignores_arguments(call) {
            return;
        }
        match &call.wanted {
            Wanted::Pattern(pattern) => keys.pattern(pattern),
            Wanted::Unreadable(text) => keys.unreadable(text),
            Wanted::Anything | Wanted::NotCaptured => {}
        }
    }

    /// Which groups may pair, as (expected group, actual group). A literal is looked up by its key,
    /// and a pattern is tried on the candidates that an index gives.
    fn edges(
        &self,
        expected: &Groups<'_>,
        actual: &Groups<'_>,
        compared_tools: &HashSet<&str>,
    ) -> Result<Vec<(usize, usize)>, Undecidable> {
        let mut edges = Vec::with_capacity(expected.firsts.len());
        let mut index = None;
        let mut tests = 0;
        for (group, first) in expected.firsts.iter().enumerate() {
            let call = &self.expected.calls[first.position];
            if self.fits_by_key(call, compared_tools) {
                if let Some(&equal_group) = actual.by_key.get(first.key) {
                    edges.push((group, equal_group));
                }
                continue;
            }
            let index = index.get_or_insert_with(|| Index::new(actual, self.calls));
            let candidates = index.candidates(&call.name, self.expected.compared_pattern(call));
            for candidate in candidates {
                if self.fits(first.position, actual.firsts[candidate.group].position) {
                    edges.push((group, candidate.group));
                }
            }
            tests += candidates.len();
            if tests > MAX_TESTS || edges.len() > MAX_EDGES {
                return Err(Undecidable(format!(
                    "pairing the calls to {} is past the limit of {MAX_TESTS} comparisons or \
                     {MAX_EDGES} possible pairs; give each pattern a literal field",
                    call.name
                )));
            }
        }
        Ok(edges)
    }

    /// Whether the calls that fit this one are just those with its key.
    fn fits_by_key(&self, call: &ExpectedCall, compared_tools: &HashSet<&str>) -> bool {
        if self.ignores_arguments(call) {
            return !compared_tools.contains(call.name.as_str());
        }
        let Wanted::Pattern(pattern) = &call.wanted else {
            return true;
        };
        pattern.as_literal().is_some()
            && self.args(call) == Args::Exact
            && !self.has_comparator(call)
    }
}

fn write_actual_key(keys: &mut Keys, call: &Call, compared_tools: &HashSet<&str>) {
    keys.text(&call.name);
    if !compared_tools.contains(call.name.as_str()) {
        return;
    }
    match &call.arguments {
        Arguments::Object(arguments) => keys.value(arguments),
        Arguments::Unreadable(text) => keys.unreadable(text),
        Arguments::NotCaptured => {}
    }
}
