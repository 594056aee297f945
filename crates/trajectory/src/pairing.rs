//! The largest one-to-one pairing of two lists.
//!
//! Taking the first partner that fits gives wrong verdicts: a wildcard can use up the only call
//! that a stricter pattern needed. This finds a maximum flow instead (Dinic's algorithm). Equal
//! items share one node with a count, so a thousand equal calls cost one edge and not a million.

use std::collections::VecDeque;

const SOURCE: usize = 0;
const SINK: usize = 1;
/// The nodes of the left groups begin here, and those of the right groups follow them.
const FIRST_LEFT: usize = 2;
const UNREACHED: usize = usize::MAX;

/// Pairs groups of the sizes in `left` with groups of the sizes in `right`, along `edges` only.
/// Returns how many pairs each edge carries.
pub(crate) fn pair(left: &[usize], right: &[usize], edges: &[(usize, usize)]) -> Vec<usize> {
    let no_left_group_has_a_choice = edges.is_sorted_by(|a, b| a.0 < b.0);
    if no_left_group_has_a_choice {
        return pair_greedily(left, right, edges);
    }
    let first_right = FIRST_LEFT + left.len();
    let mut arcs = Vec::with_capacity(2 * (edges.len() + left.len() + right.len()));
    // The edges come first, so that edge `n` is arc `2 * n`.
    for &(from, to) in edges {
        arcs.extend(Arc::both_ways(
            FIRST_LEFT + from,
            first_right + to,
            left[from],
        ));
    }
    for (group, &size) in left.iter().enumerate() {
        arcs.extend(Arc::both_ways(SOURCE, FIRST_LEFT + group, size));
    }
    for (group, &size) in right.iter().enumerate() {
        arcs.extend(Arc::both_ways(first_right + group, SINK, size));
    }
    let mut network = Network::new(first_right + right.len(), arcs);
    while let Some(levels) = network.levels() {
        network.saturate(&levels);
    }
    (0..edges.len())
        .map(|edge| network.flow(2 * edge))
        .collect()
}

/// Lets each edge in turn carry all that it can. No group on the left may have two edges.
fn pair_greedily(left: &[usize], right: &[usize], edges: &[(usize, usize)]) -> Vec<usize> {
    let mut free = right.to_vec();
    let mut counts = Vec::with_capacity(edges.len());
    for &(from, to) in edges {
        let count = left[from].min(free[to]);
        free[to] -= count;
        counts.push(count);
    }
    counts
}

/// A one-way link between two nodes.
struct Arc {
    to: usize,
    /// How much more it can carry.
    spare: usize,
    /// The next arc out of the same node.
    next: Option<usize>,
}

impl Arc {
    /// An arc, and the reverse arc along which its flow can be taken back.
    fn both_ways(from: usize, to: usize, capacity: usize) -> [Self; 2] {
        let arc = |to, spare| Self {
            to,
            spare,
            next: None,
        };
        [arc(to, capacity), arc(from, 0)]
    }
}

/// An arc and its reverse lie side by side, the first of them at an even position.
fn reverse(arc: usize) -> usize {
    arc ^ 1
}

struct Network {
    /// The first arc out of each node.
    first: Vec<Option<usize>>,
    arcs: Vec<Arc>,
}

impl Network {
    fn new(nodes: usize, mut arcs: Vec<Arc>) -> Self {
        let mut first = vec![None; nodes];
        // Linked backwards, so that earlier items are tried first.
        for arc in (0..arcs.len()).rev() {
            let from = arcs[reverse(arc)].to;
            arcs[arc].next = first[from];
            first[from] = Some(arc);
        }
        Self { first, arcs }
    }

    /// How much an arc carries.
    fn flow(&self, arc: usize) -> usize {
        self.arcs[reverse(arc)].spare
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
        // The next arc to try out of each node.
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
                    self.arcs[reverse(arc)].spare += flow;
                }
            } else if let Some(arc) = untried[node] {
                let Arc { to, spare, next } = self.arcs[arc];
                if spare > 0 && levels[to] == levels[node] + 1 {
                    path.push(arc);
                } else {
                    untried[node] = next;
                }
            } else if let Some(dead_end) = path.pop() {
                let from = self.arcs[reverse(dead_end)].to;
                untried[from] = self.arcs[dead_end].next;
            } else {
                return;
            }
        }
    }
}
