//! Counts of what has worked, and an example of each way in which a tool has ended.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use crate::call::{Planned, Played};
use crate::random::mix;
use crate::values::name::{Name, Words};
use crate::values::pool::{Known, Origin, Pool};

const MAX_TALLIES: usize = 16_384;
const MAX_EXAMPLES: usize = 12;
const MAX_TOOLS: usize = 1024;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) tried: f64,
    pub(crate) worked: f64,
}

impl Tally {
    fn add(&mut self, worked: bool) {
        self.tried += 1.0;
        self.worked += f64::from(worked);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Example {
    outcome: u64,
    pub(crate) seen: f64,
    pub(crate) worked: bool,
    pub(crate) call: Arc<Planned>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ToolRecord {
    pub(crate) tally: Tally,
    pub(crate) changes_state: bool,
    pub(crate) examples: Vec<Example>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Knowledge {
    tools: BTreeMap<u64, ToolRecord>,
    /// For each slot, and for each source in each slot.
    tallies: BTreeMap<u64, Tally>,
    /// The paths that results gave. Unlike ids, they are likely to be the same in the next run.
    pub(crate) paths: Pool,
    /// Some call has been seen to change the state.
    pub(crate) sees_state: bool,
}

impl Knowledge {
    pub(crate) fn tool(&self, key: u64) -> Option<&ToolRecord> {
        self.tools.get(&key)
    }

    /// Whether a tool has often worked and never changed a state that other tools do change.
    pub(crate) fn only_reads(&self, key: u64) -> bool {
        self.sees_state
            && self
                .tool(key)
                .is_some_and(|tool| !tool.changes_state && tool.tally.worked >= 8.0)
    }

    /// The share of calls with a value in this slot that worked.
    pub(crate) fn rate(&self, slot: u64) -> f64 {
        self.tallies
            .get(&slot)
            .map_or(0.0, |tally| tally.worked / tally.tried)
    }

    /// How many times more often than `rate` a call works when the slot is filled from this source.
    pub(crate) fn advantage(&self, slot: u64, source: u64, rate: f64) -> f64 {
        let tally = self.tallies.get(&mix(slot, source));
        tally.map_or(1.0, |tally| {
            (tally.worked + 1.0) / (tally.tried * rate + 1.0)
        })
    }

    pub(crate) fn learn_path(&mut self, path: Value) {
        let mut known = self.paths.sources.iter().flat_map(|source| &source.values);
        if !known.any(|known| known.value == path) {
            self.paths.add(
                Origin::Row,
                Name::new("path", Words::default()),
                Known::standalone(path),
            );
        }
    }

    pub(crate) fn learn(&mut self, played: &Played, was_replayed: bool) {
        self.sees_state |= played.changed_state;
        let key = played.call.tool.0.key;
        if self.tools.len() >= MAX_TOOLS && !self.tools.contains_key(&key) {
            return;
        }
        let tool = self.tools.entry(key).or_default();
        tool.changes_state |= played.changed_state;
        // A replayed call was chosen because it works, so it says nothing about how often calls do.
        if was_replayed {
            return;
        }
        tool.tally.add(played.worked);
        let example = |seen| Example {
            outcome: played.outcome,
            seen,
            worked: played.worked,
            call: Arc::new(played.call.clone()),
        };
        if let Some(known) = tool
            .examples
            .iter_mut()
            .find(|known| known.outcome == played.outcome)
        {
            known.seen += 1.0;
            if known.seen % 4.0 == 0.0 {
                *known = example(known.seen);
            }
        } else if tool.examples.len() < MAX_EXAMPLES {
            tool.examples.push(example(1.0));
        }
        for leaf in played.call.arguments.leaves() {
            for key in [leaf.slot.key, mix(leaf.slot.key, leaf.source)] {
                if self.tallies.len() < MAX_TALLIES || self.tallies.contains_key(&key) {
                    self.tallies.entry(key).or_default().add(played.worked);
                }
            }
        }
    }
}
