//! Randomness and hashing that give the same numbers on every platform: PCG32 and FNV-1a.
//!
//! Weights use only `+`, `*`, `/` and `sqrt`, which IEEE 754 defines to the last bit.

use std::hash::Hasher;

use fnv::FnvHasher;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;

#[derive(Clone, Debug)]
pub(crate) struct Random(Pcg32);

impl Random {
    pub(crate) fn new(seed: u64, stream: u64) -> Self {
        Self(Pcg32::new(mix(seed, stream), stream))
    }

    pub(crate) fn id(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number below `limit`, or 0 if there is none.
    pub(crate) fn below(&mut self, limit: usize) -> usize {
        ((u64::from(self.0.next_u32()) * limit as u64) >> 32) as usize
    }

    /// A number from 0 up to, but not including, 1.
    pub(crate) fn fraction(&mut self) -> f64 {
        f64::from(self.0.next_u32()) / 4_294_967_296.0
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    pub(crate) fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    pub(crate) fn one_of<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.below(N)]
    }

    /// One of the items, each as likely as its weight. `None` if all weigh nothing.
    pub(crate) fn weighted<T>(&mut self, items: impl IntoIterator<Item = (T, f64)>) -> Option<T> {
        let mut total = 0.0;
        let mut chosen = None;
        for (item, weight) in items {
            if weight > 0.0 {
                total += weight;
                if self.fraction() * total < weight {
                    chosen = Some(item);
                }
            }
        }
        chosen
    }
}

pub(crate) fn hash(text: &str) -> u64 {
    let mut hasher = FnvHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

/// One hash of two, in which their order matters.
pub(crate) fn mix(first: u64, second: u64) -> u64 {
    let sum = first
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .wrapping_add(second)
        .wrapping_add(1);
    let spread = (sum ^ (sum >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    spread ^ (spread >> 27)
}
