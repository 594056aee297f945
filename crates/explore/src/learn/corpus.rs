//! The shortest known way to each feature, and the choice of which to go on from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::features::{Feature, Kind};
use crate::call::Played;
use crate::random::Random;

/// For each kind of feature.
const MAX_ENTRIES: usize = 512;

const KINDS: [(Kind, f64); 7] = [
    (Kind::Outcome, 2.5),
    (Kind::Cell, 1.5),
    (Kind::Row, 1.5),
    (Kind::Order, 3.0),
    (Kind::History, 2.5),
    (Kind::State, 0.5),
    (Kind::Arguments, 1.0),
];

#[derive(Debug)]
struct Entry {
    conversation: Arc<[Played]>,
    /// The index of the call that reached the feature.
    last: usize,
    /// The outcome of the call before it that worked.
    previous: Option<u64>,
    /// How many calls up to that one had an effect.
    cost: usize,
    /// How many runs have reached the feature or set out from it.
    visits: f64,
}

impl Entry {
    fn played(&self) -> &Played {
        &self.conversation[self.last]
    }

    fn tool(&self) -> u64 {
        self.played().call.tool.0.key
    }
}

#[derive(Debug, Default)]
pub(crate) struct Corpus {
    entries: BTreeMap<Kind, BTreeMap<u64, Entry>>,
    /// By outcome. Empty until it is next needed.
    priority: BTreeMap<u64, f64>,
}

impl Corpus {
    pub(crate) fn add(&mut self, conversation: &Arc<[Played]>, features: &[Feature]) {
        self.priority.clear();
        let mut seen = BTreeSet::new();
        for feature in features.iter().filter(|feature| seen.insert(feature.hash)) {
            let cost = conversation[..=feature.call]
                .iter()
                .filter(|played| played.worked)
                .count();
            let previous = conversation[..feature.call]
                .iter()
                .rfind(|played| played.worked)
                .map(|played| played.outcome);
            let reached = |visits| Entry {
                conversation: Arc::clone(conversation),
                last: feature.call,
                previous,
                cost,
                visits,
            };
            let entries = self.entries.entry(feature.kind).or_default();
            if let Some(entry) = entries.get_mut(&feature.hash) {
                entry.visits += 1.0;
                if cost <= entry.cost {
                    *entry = reached(entry.visits);
                }
            } else {
                if entries.len() >= MAX_ENTRIES {
                    // Keys are hashes, so this forgets an arbitrary one.
                    let next = entries
                        .range(feature.hash..)
                        .next()
                        .or(entries.first_key_value());
                    let forgotten = next.map_or(0, |(key, _)| *key);
                    entries.remove(&forgotten);
                }
                entries.insert(feature.hash, reached(1.0));
            }
        }
    }

    /// How much it is worth going on from each outcome: more if it is rare, and if it takes many calls to reach.
    fn priority(&self) -> BTreeMap<u64, f64> {
        let outcomes = || {
            self.entries
                .get(&Kind::Outcome)
                .into_iter()
                .flat_map(BTreeMap::values)
        };
        let mut per_tool: BTreeMap<u64, f64> = BTreeMap::new();
        for entry in outcomes() {
            *per_tool.entry(entry.tool()).or_default() += 1.0;
        }
        let priority = |entry: &Entry| {
            let played = entry.played();
            let depth = entry.cost.clamp(1, 6) as f64;
            let effect = if played.worked { 1.0 } else { 0.1 };
            // A tool whose results differ endlessly is not getting anywhere.
            let variety = per_tool
                .get(&entry.tool())
                .map_or(1.0, |count| (count / 6.0).max(1.0));
            (
                played.outcome,
                effect * depth * depth / (entry.visits.sqrt() * variety * variety),
            )
        };
        outcomes().map(priority).collect()
    }

    /// The calls that lead to some feature. Rare ones are favoured, and a tool with many features
    /// gets little more than one with few.
    pub(crate) fn choose(&mut self, random: &mut Random) -> Option<&[Played]> {
        let kind = random.weighted(
            KINDS
                .into_iter()
                .filter(|(kind, _)| self.entries.contains_key(kind)),
        )?;
        if self.priority.is_empty() {
            self.priority = self.priority();
        }
        let entries = self.entries.get_mut(&kind)?;
        let mut per_tool: BTreeMap<u64, f64> = BTreeMap::new();
        for entry in entries.values() {
            *per_tool.entry(entry.tool()).or_default() += 1.0 / entry.visits;
        }
        let entry = random.weighted(entries.values_mut().map(|entry| {
            let crowding = per_tool
                .get(&entry.tool())
                .map_or(1.0, |sum| sum.max(sum.sqrt()));
            let priority_of = |outcome| self.priority.get(&outcome).copied().unwrap_or(0.01);
            let mut priority = priority_of(entry.played().outcome);
            // A common call takes the priority of a rare one that it follows.
            if let Some(previous) = entry.previous.filter(|_| kind == Kind::Order) {
                priority = priority.max(priority_of(previous));
            }
            // These say where a thing has got to, so the further the better. Others grow with mere length.
            let is_position = matches!(kind, Kind::Order | Kind::History | Kind::Cell | Kind::Row);
            let depth = if is_position {
                entry.cost.clamp(1, 6) as f64
            } else {
                1.0
            };
            let weight = priority * depth / (entry.visits * crowding);
            (entry, weight)
        }))?;
        entry.visits += 0.5;
        Some(&entry.conversation[..=entry.last])
    }
}
