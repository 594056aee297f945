//! What an exploration tried.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Coverage;

/// What an exploration tried. Its runs that passed are not kept, so this is all that is left of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exploration {
    /// With this as `--seed`, it tries the same again.
    pub seed: u64,
    /// The conversations that it made up, without those tried in shrinking.
    pub runs: usize,
    /// The calls in them.
    pub calls: usize,
    /// In how many distinct ways those ended.
    pub outcomes: usize,
    /// The most calls that one conversation had.
    #[serde(default)]
    pub longest: usize,
    /// The most that one could have, which `calls` sets.
    #[serde(default)]
    pub calls_allowed: usize,
    /// The calls that were seen to change the database, if that is SQLite and a check reads its tables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<usize>,
    /// The conversations that were held again and killed.
    #[serde(default)]
    pub crashes: usize,
    /// How many were held again with a fault in one call.
    #[serde(default)]
    pub faults: usize,
    /// What became of each tool's calls.
    pub tools: Coverage,
    /// The tools that never ran or reached a review, or whose every call that ran gave an error.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unreached: Vec<String>,
    /// The tools that gave results, each with the tables that it never changed and might have.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub idle: BTreeMap<String, Vec<String>>,
    /// The tools that were not driven, because they may act outside the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<String>,
    /// How the failing conversation was shrunk, if there was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shrinking: Option<Shrinking>,
}

impl Exploration {
    /// One that has tried nothing yet.
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            ..Self::default()
        }
    }

    /// Whether some tool was tried too little for a pass.
    pub fn has_gaps(&self) -> bool {
        !self.unreached.is_empty() || !self.idle.is_empty()
    }
}

/// How a failing conversation was shrunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Shrinking {
    /// The calls that it had when it was found.
    pub calls_before: usize,
    /// The shorter or simpler conversations that were tried.
    pub runs: usize,
}

impl Shrinking {
    /// A conversation of `calls_before` calls was shrunk in this many `runs`.
    pub fn new(calls_before: usize, runs: usize) -> Self {
        Self { calls_before, runs }
    }
}
