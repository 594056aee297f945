//! Calls in groups of equals, so that a thousand equal calls are paired as one.

use foldhash::{HashMap, HashMapExt};

use crate::pattern::Keys;

pub(super) struct Groups<'a> {
    /// The key and the first call of each group.
    pub(super) leaders: Vec<(&'a [u8], usize)>,
    pub(super) sizes: Vec<usize>,
    pub(super) by_key: HashMap<&'a [u8], usize>,
    calls: &'a [usize],
    /// The group of each of `calls`.
    of: Vec<usize>,
}

impl<'a> Groups<'a> {
    pub(super) fn new(calls: &'a [usize], keys: &'a Keys) -> Self {
        let (mut leaders, mut sizes) = (Vec::new(), Vec::new());
        let mut by_key = HashMap::with_capacity(calls.len());
        let group = |(key, &call)| {
            let group = *by_key.entry(key).or_insert_with(|| {
                leaders.push((key, call));
                sizes.push(0);
                sizes.len() - 1
            });
            sizes[group] += 1;
            group
        };
        let of = keys.iter().zip(calls).map(group).collect();
        Self {
            leaders,
            sizes,
            by_key,
            calls,
            of,
        }
    }

    /// A function that gives a group's next call each time, in order.
    pub(super) fn dealer(&self) -> impl FnMut(usize) -> usize + use<> {
        let starts = self
            .sizes
            .iter()
            .scan(0, |end, size| Some(std::mem::replace(end, *end + size)));
        let (mut next, mut sorted): (Vec<_>, _) = (starts.collect(), vec![0; self.calls.len()]);
        let mut free = next.clone();
        for (&call, &group) in self.calls.iter().zip(&self.of) {
            sorted[free[group]] = call;
            free[group] += 1;
        }
        move |group| {
            next[group] += 1;
            sorted[next[group] - 1]
        }
    }
}
