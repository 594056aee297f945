//! The search: each generation's plans, made from what earlier generations found.

use std::sync::Arc;

use crate::call::{Planned, Played};
use crate::generate::player::{Intent, Player, Trace, renumber};
use crate::hints::Hints;
use crate::learn::corpus::Corpus;
use crate::learn::knowledge::Knowledge;
use crate::random::Random;

/// How many conversations find a hole six calls deep under nearly every seed.
pub const DEFAULT_RUNS: usize = 400;
/// How many calls such a conversation needs room for.
pub const DEFAULT_CALLS: usize = 20;
/// How many conversations can be played at once.
pub const GENERATION: usize = 16;

/// What is done to a kept conversation before the player goes on from it.
#[derive(Clone, Copy)]
enum Mutation {
    None,
    InsertCalls,
    ChangeValue,
    /// Another kept conversation follows it.
    Splice,
}

const MUTATIONS: [(Mutation, f64); 4] = [
    (Mutation::None, 45.0),
    (Mutation::InsertCalls, 22.0),
    (Mutation::ChangeValue, 15.0),
    (Mutation::Splice, 18.0),
];

/// Hands out players, and learns from what they did.
///
/// ```
/// use dryturn_explore::{DEFAULT_CALLS, Explorer, Hints, Tool};
///
/// let tools = [Tool::builder("refund").parameters(["amount"]).build()];
/// let first_steps = |seed| -> Vec<_> {
///     let players = Explorer::new(Hints::default(), seed, DEFAULT_CALLS).generation();
///     players.into_iter().filter_map(|mut player| player.next_step(&tools)).collect()
/// };
/// assert_eq!(first_steps(1), first_steps(1));
/// assert_ne!(first_steps(1), first_steps(2));
/// ```
#[derive(Debug)]
pub struct Explorer {
    hints: Arc<Hints>,
    knowledge: Arc<Knowledge>,
    corpus: Corpus,
    seed: u64,
    calls: usize,
    runs: u64,
}

impl Explorer {
    /// A search whose conversations have up to `calls` calls.
    pub fn new(hints: Hints, seed: u64, calls: usize) -> Self {
        Self {
            hints: Arc::new(hints),
            knowledge: Arc::default(),
            corpus: Corpus::default(),
            seed,
            calls,
            runs: 0,
        }
    }

    /// The next [`GENERATION`] players. They share nothing that changes, so they may play in any order or at once.
    pub fn generation(&mut self) -> Vec<Player> {
        (0..GENERATION).map(|_| self.player()).collect()
    }

    /// Learns from a conversation. For a result that repeats, give a generation's traces in the order of its players.
    pub fn learn(&mut self, trace: Trace) {
        let knowledge = Arc::make_mut(&mut self.knowledge);
        for played in trace.played.iter() {
            knowledge.learn(played, trace.replayed.contains(&played.call.id));
        }
        for path in trace.paths {
            knowledge.learn_path(path);
        }
        self.corpus.add(&trace.played, &trace.features);
    }

    fn player(&mut self) -> Player {
        self.runs += 1;
        let mut random = Random::new(self.seed, self.runs);
        let plan = if random.chance(0.1) {
            Vec::new()
        } else {
            self.plan(&mut random)
        };
        Player::new(
            &self.hints,
            Arc::clone(&self.knowledge),
            random,
            plan,
            self.calls,
        )
    }

    fn plan(&mut self, random: &mut Random) -> Vec<Intent> {
        let mut plan: Vec<Intent> = self
            .kept_calls(random)
            .into_iter()
            .map(Intent::Replay)
            .collect();
        // The later the change, the less of the way to the feature it can spoil.
        let index = random.below(plan.len()).max(random.below(plan.len()));
        match random.weighted(MUTATIONS) {
            None | Some(Mutation::None) => {}
            Some(Mutation::InsertCalls) => {
                for _ in 0..random.one_of([1, 2, 3, 5]) {
                    plan.insert(index, Intent::Improvise);
                }
            }
            Some(Mutation::ChangeValue) => {
                if let Some(Intent::Replay(call)) = plan.get(index) {
                    plan[index] = Intent::Vary(call.clone());
                }
            }
            Some(Mutation::Splice) => {
                let mut other = self.kept_calls(random);
                if random.chance(0.5) {
                    other.drain(..random.below(other.len()));
                }
                renumber(&mut other, random);
                let intent = if random.chance(0.5) {
                    Intent::Retarget
                } else {
                    Intent::Replay
                };
                plan.extend(other.into_iter().map(intent));
            }
        }
        plan
    }

    /// The way to some feature, without most of the calls that seem not to matter.
    fn kept_calls(&mut self, random: &mut Random) -> Vec<Planned> {
        let Some((last, earlier)) = self.corpus.choose(random).and_then(<[Played]>::split_last)
        else {
            return Vec::new();
        };
        let unrelated_share = random.one_of([0.0, 0.5, 1.0]);
        let mut kept = vec![last.call.clone()];
        for played in earlier.iter().rev() {
            let share = if kept.iter().any(|later| later.refers_to(played.call.id)) {
                1.0
            } else if !played.worked {
                0.03
            } else if self.knowledge.only_reads(played.call.tool.0.key) {
                0.4 * unrelated_share
            } else if kept.iter().any(|later| share_a_thing(later, &played.call)) {
                0.9 + 0.1 * unrelated_share
            } else {
                unrelated_share
            };
            if random.chance(share) {
                kept.push(played.call.clone());
            }
        }
        kept.reverse();
        kept
    }
}

fn share_a_thing(first: &Planned, second: &Planned) -> bool {
    let others = second.arguments.leaves();
    first
        .arguments
        .leaves()
        .iter()
        .any(|leaf| leaf.identifies() && others.iter().any(|other| other.value == leaf.value))
}
