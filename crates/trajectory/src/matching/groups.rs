//! Calls in groups of equals, so that a thousand equal calls are paired as one.

use foldhash::{HashMap, HashMapExt};

use crate::pattern::Keys;

/// Calls, grouped by their keys. Groups are numbered in the order of their first calls.
pub(super) struct Groups<'a> {
    /// The first call of each group, which stands for them all.
    pub(super) firsts: Vec<FirstCall<'a>>,
    pub(super) sizes: Vec<usize>,
    pub(super) by_key: HashMap<&'a [u8], usize>,
    calls: &'a [usize],
    /// The group of each of `calls`.
    group_of: Vec<usize>,
}

pub(super) struct FirstCall<'a> {
    pub(super) key: &'a [u8],
    pub(super) position: usize,
}

impl<'a> Groups<'a> {
    /// Groups the calls at these positions. `keys` has a key for each.
    pub(super) fn new(calls: &'a [usize], keys: &'a Keys) -> Self {
        let mut firsts = Vec::new();
        let mut sizes = Vec::new();
        let mut by_key = HashMap::with_capacity(calls.len());
        let mut group_of = Vec::with_capacity(calls.len());
        for (key, &position) in keys.iter().zip(calls) {
            let new_group = firsts.len();
            let group = *by_key.entry(key).or_insert(new_group);
            if group == new_group {
                firsts.push(FirstCall { key, position });
                sizes.push(0);
            }
            sizes[group] += 1;
            group_of.push(group);
        }
        Self {
            firsts,
            sizes,
            by_key,
            calls,
            group_of,
        }
    }

    /// The calls of each group, to be taken one by one.
    pub(super) fn members(&self) -> Members {
        let mut starts = Vec::with_capacity(self.sizes.len());
        let mut total = 0;
        for size in &self.sizes {
            starts.push(total);
            total += size;
        }
        let mut calls = vec![0; total];
        let mut free_slots = starts.clone();
        for (&call, &group) in self.calls.iter().zip(&self.group_of) {
            calls[free_slots[group]] = call;
            free_slots[group] += 1;
        }
        Members {
            calls,
            next: starts,
        }
    }
}

/// A queue of calls for each group, all in one list.
pub(super) struct Members {
    /// The calls, one group after another.
    calls: Vec<usize>,
    /// Where in `calls` each group's next call is.
    next: Vec<usize>,
}

impl Members {
    /// The earliest call of `group` that has not been taken.
    pub(super) fn take(&mut self, group: usize) -> usize {
        let call = self.calls[self.next[group]];
        self.next[group] += 1;
        call
    }
}
