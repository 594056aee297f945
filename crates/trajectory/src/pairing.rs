//! The largest one-to-one pairing of two lists.
//!
//! Taking the first partner that fits gives wrong verdicts: a wildcard can use up the only call
//! that a stricter pattern needed. This finds a maximum flow instead (Dinic's algorithm). Equal
//! items share one node with a count, so a thousand equal calls cost one edge and not a million.

use std::collections::VecDeque;

const SOURCE: usize = 0;
const SINK: usize = 1;
const UNREACHED: usize = usize::MAX;

/// Pairs groups of the sizes in `left` with groups of the sizes in `right`, along `edges` only.
/// Returns how many pairs each edge carries.
pub(crate) fn pair(left: &[usize], right: &[usize], edges: &[(usize, usize)]) -> Vec<usize> {
    // Where no group on the left has a choice, there is none to regret.
    if edges.is_sorted_by(|a, b| a.0 < b.0) {
        let mut free = right.to_vec();
        let take = |&(l, r): &(usize, usize)| {
            let taken = left[l].min(free[r]);
            free[r] -= taken;
            taken
        };
        return edges.iter().map(take).collect();
    }
    let first_right = 2 + left.len();
    let across = edges
        .iter()
        .map(|&(l, r)| (2 + l, first_right + r, left[l]));
    let supply = left
        .iter()
        .enumerate()
        .map(|(l, &size)| (SOURCE, 2 + l, size));
    let demand = right
        .iter()
        .enumerate()
        .map(|(r, &size)| (first_right + r, SINK, size));
    let mut network = Network::new(
        first_right + right.len(),
        across.chain(supply).chain(demand),
    );
    while let Some(levels) = network.levels() {
        network.saturate(&levels);
    }
    (0..edges.len())
        .map(|edge| network.arcs[2 * edge + 1].spare)
        .collect()
}

/// Arc `a` and its reverse `a ^ 1` lie side by side.
struct Arc {
    to: usize,
    spare: usize,
    /// The next arc out of the same node.
    next: Option<usize>,
}

struct Network {
    first: Vec<Option<usize>>,
    arcs: Vec<Arc>,
}

impl Network {
    fn new(nodes: usize, links: impl Iterator<Item = (usize, usize, usize)>) -> Self {
        let mut first = vec![None; nodes];
        let mut arcs = Vec::with_capacity(2 * links.size_hint().0);
        for (from, to, capacity) in links {
            arcs.push(Arc {
                to,
                spare: capacity,
                next: None,
            });
            arcs.push(Arc {
                to: from,
                spare: 0,
                next: None,
            });
        }
        // Linked backwards, so that earlier items are tried first.
        for arc in (0..arcs.len()).rev() {
            arcs[arc].next = first[arcs[arc ^ 1].to].replace(arc);
        }
        Self { first, arcs }
    }

    /// Each node's distance from the source over arcs with room, if the sink is still in reach.
    fn levels(&self) -> Option<Vec<usize>> {
        let mut levels = vec![UNREACHED; self.first.len()];
        levels[SOURCE] = 0;
        let mut queue = VecDeque::from([SOURCE]);
        while let Some(node) = queue.pop_front() {
            for arc in std::iter::successors(self.first[node], |&arc| self.arcs[arc].next) {
                let Arc { to, spare, .. } = self.arcs[arc];
                if spare > 0 && levels[to] == UNREACHED {
                    levels[to] = levels[node] + 1;
                    queue.push_back(to);
                }
            }
        }
        (levels[SINK] != UNREACHED).then_some(levels)
    }

    /// Fills every shortest path. It keeps its own stack, as a path can be as long as the input.
    fn saturate(&mut self, levels: &[usize]) {
        let mut untried = self.first.clone();
        let mut path: Vec<usize> = Vec::new();
        loop {
            let node = path.last().map_or(SOURCE, |&arc| self.arcs[arc].to);
            if node == SINK {
                let flow = path
                    .iter()
                    .map(|&arc| self.arcs[arc].spare)
                    .min()
                    .unwrap_or(0);
                for arc in path.drain(..) {
                    self.arcs[arc].spare -= flow;
                    self.arcs[arc ^ 1].spare += flow;
                }
            } else if let Some(arc) = untried[node] {
                let Arc { to, spare, next } = self.arcs[arc];
                if spare > 0 && levels[to] == levels[node] + 1 {
                    path.push(arc);
                } else {
                    untried[node] = next;
                }
            } else if let Some(dead_end) = path.pop() {
                untried[self.arcs[dead_end ^ 1].to] = self.arcs[dead_end].next;
            } else {
                return;
            }
        }
    }
}
