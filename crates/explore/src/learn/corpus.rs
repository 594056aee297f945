//! The shortest known way to each feature, and the choice of which to go on from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::features::{Feature, Kind};
use crate::call::Played;
use crate::random::Random;

/// For each kind of feature.
const MAX_ENTRIES: usize = 512;

const KINDS: [(Kind, f64); 6] = [
    (Kind::Outcome, 3.0),
    (Kind::Cell, 2.0),
    (Kind::Row, 1.5),
    (Kind::Order, 2.5),
    (Kind::History, 1.5),
    (Kind::Arguments, 1.5),
];

#[derive(Debug)]
struct Entry {
    conversation: Arc<[Played]>,
    /// The index of the call that reached the feature.
    last: usize,
    /// How many calls up to that one had an effect.
    cost: usize,
    /// How many runs have reached the feature or set out from it.
    visits: f64,
}

#[derive(Debug, Default)]
pub(crate) struct Corpus {
    entries: BTreeMap<Kind, BTreeMap<u64, Entry>>,
    /// How many runs have seen each outcome.
    outcomes: BTreeMap<u64, f64>,
}

impl Corpus {
    pub(crate) fn add(&mut self, conversation: &Arc<[Played]>, features: &[Feature]) {
        let mut seen = BTreeSet::new();
        for feature in features.iter().filter(|feature| seen.insert(feature.hash)) {
            let cost = conversation[..=feature.call]
                .iter()
                .filter(|played| played.worked)
                .count();
            let reached = |visits| Entry {
                conversation: Arc::clone(conversation),
                last: feature.call,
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
            let outcome = conversation[feature.call].outcome;
            if feature.kind == Kind::Outcome
                && (self.outcomes.len() < 8 * MAX_ENTRIES || self.outcomes.contains_key(&outcome))
            {
                *self.outcomes.entry(outcome).or_default() += 1.0;
            }
        }
    }

    /// The calls that lead to some feature. Rare features and rare outcomes are favoured, and
    /// a tool with many features gets little more than one with few.
    pub(crate) fn choose(&mut self, random: &mut Random) -> Option<&[Played]> {
        let kind = random.weighted(
            KINDS
                .into_iter()
                .filter(|(kind, _)| self.entries.contains_key(kind)),
        )?;
        let entries = self.entries.get_mut(&kind)?;
        let mut per_tool: BTreeMap<u64, f64> = BTreeMap::new();
        for entry in entries.values() {
            *per_tool
                .entry(entry.conversation[entry.last].call.tool.0.key)
                .or_default() += 1.0 / entry.visits;
        }
        let outcomes = &self.outcomes;
        let entry = random.weighted(entries.values_mut().map(|entry| {
            let played = &entry.conversation[entry.last];
            let crowding = per_tool
                .get(&played.call.tool.0.key)
                .map_or(1.0, |sum| sum.max(1.0));
            let commonness = outcomes
                .get(&played.outcome)
                .map_or(1.0, |runs| runs.sqrt());
            let effect = if played.worked { 1.0 } else { 0.2 };
            let weight = effect / (entry.visits * crowding * commonness);
            (entry, weight)
        }))?;
        entry.visits += 0.5;
        Some(&entry.conversation[..=entry.last])
    }
}
