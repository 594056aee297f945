//! Shrinking a failing conversation: first to the fewest calls, then to the simplest values.

mod calls;
mod values;

use std::collections::{BTreeSet, VecDeque};

use crate::call::Planned;
use crate::generate::player::{Player, Trace};
use crate::random::{hash, mix};

/// The most candidates that one shrinking plays.
pub const SHRINK_RUNS: usize = 300;
const BATCH: usize = 4;

type Candidate = Vec<Planned>;

/// Gives the candidates for one position in a trace, or `None` if there is no such position.
type Pass = fn(&Trace, usize) -> Option<Vec<Candidate>>;

const PASSES: [Pass; 11] = [
    calls::drop_idle,
    calls::drop_tool,
    calls::drop_one,
    calls::separate_step,
    calls::merge,
    calls::drop_two,
    calls::postpone,
    calls::use_known_thing,
    values::drop_parts,
    values::simplify,
    calls::drop_one,
];

/// Proposes simpler conversations, and keeps those that still fail.
///
/// ```
/// use dryturn_explore::{Explorer, Hints, Outcome, Player, Shrinker, Tool, Trace};
/// use serde_json::json;
///
/// /// The conversation, if it breaks the rule that nothing is deleted.
/// fn breaks_the_rule(mut player: Player) -> Option<Trace> {
///     let tools = [Tool::builder("list").build(), Tool::builder("delete").build()];
///     let mut has_deleted = false;
///     while let Some(calls) = player.next_step(&tools) {
///         for (index, call) in calls.iter().enumerate() {
///             has_deleted |= call.name == "delete";
///             player.tell(index, Outcome::Ran, &json!("Done."));
///         }
///     }
///     has_deleted.then(|| player.finish())
/// }
///
/// let players = Explorer::new(Hints::default(), 1, 20).generation();
/// let failing = players.into_iter().find_map(breaks_the_rule).ok_or("nothing was deleted")?;
/// let mut shrinker = Shrinker::new(failing);
/// while let Some(batch) = shrinker.batch() {
///     shrinker.learn(batch.into_iter().find_map(breaks_the_rule));
/// }
/// assert_eq!(shrinker.calls(), 1);
/// # Ok::<(), &str>(())
/// ```
#[derive(Debug)]
pub struct Shrinker {
    best: Trace,
    pass: usize,
    position: usize,
    /// The candidates for this position that are still to be played. `None` before they are made.
    waiting: Option<VecDeque<Candidate>>,
    tried: BTreeSet<u64>,
    runs: usize,
    /// The length of the best conversation when the passes last began.
    calls_before: usize,
}

impl Shrinker {
    /// Starts from a conversation that broke a check.
    pub fn new(failing: Trace) -> Self {
        Self {
            calls_before: failing.calls(),
            best: failing,
            pass: 0,
            position: 0,
            waiting: None,
            tried: BTreeSet::new(),
            runs: 0,
        }
    }

    /// The next few candidates, or `None` when it has ended.
    pub fn batch(&mut self) -> Option<Vec<Player>> {
        let mut batch = Vec::new();
        while batch.len() < BATCH && self.runs < SHRINK_RUNS {
            if self.waiting.is_none() {
                self.waiting = Some(self.candidates()?.into());
            }
            match self.waiting.as_mut().and_then(VecDeque::pop_front) {
                Some(candidate) => {
                    if !candidate.is_empty() && self.tried.insert(self.fingerprint(&candidate)) {
                        self.runs += 1;
                        batch.push(Player::replaying(&self.best.hints, candidate));
                    }
                }
                None if batch.is_empty() => {
                    self.waiting = None;
                    self.position += 1;
                }
                None => break,
            }
        }
        (!batch.is_empty()).then_some(batch)
    }

    /// Takes the trace of the first candidate of the last batch that broke the same check, if any did.
    pub fn learn(&mut self, broke: Option<Trace>) {
        if let Some(trace) = broke {
            self.best = trace;
            self.waiting = None;
        }
    }

    /// A player of the simplest failing conversation so far.
    pub fn best(&self) -> Player {
        self.best.replay()
    }

    /// How many calls that conversation has.
    pub fn calls(&self) -> usize {
        self.best.calls()
    }

    /// Moves on to the next position that exists. The passes begin again as long as they remove calls.
    fn candidates(&mut self) -> Option<Vec<Candidate>> {
        loop {
            if self.pass == PASSES.len() {
                if self.calls() >= self.calls_before {
                    return None;
                }
                self.calls_before = self.calls();
                self.pass = 0;
            }
            if let Some(candidates) = PASSES[self.pass](&self.best, self.position) {
                return Some(candidates);
            }
            self.pass += 1;
            self.position = 0;
        }
    }

    fn fingerprint(&self, candidate: &[Planned]) -> u64 {
        let mut fingerprint = 0;
        for call in candidate {
            let arguments = hash(&call.arguments.to_json(&self.best.hints.scratch).to_string());
            let references = call
                .arguments
                .leaves()
                .iter()
                .filter(|leaf| leaf.reference.is_some())
                .count();
            fingerprint = mix(
                mix(fingerprint, call.tool.0.key),
                mix(
                    arguments,
                    mix(references as u64, u64::from(call.joins_step)),
                ),
            );
        }
        fingerprint
    }
}
