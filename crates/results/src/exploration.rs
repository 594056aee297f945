//! What an exploration tried, and what is known of the run that it found.

use std::collections::BTreeMap;

use dryturn_trajectory::Call;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Coverage, RunResult};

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

/// What it takes to write a run that an exploration made up as a script.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Explored {
    /// The run's folder, as made-up paths have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The arguments that had other values when the same conversation was held before.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub varying: Vec<VaryingArgument>,
}

/// An argument that was taken from a result which differs from run to run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct VaryingArgument {
    /// The call's position in the trajectory.
    pub call: usize,
    /// The argument's name.
    pub name: String,
}

impl Explored {
    /// What stands for the run's folder in a script's arguments.
    pub const FOLDER: &str = "${DRYTURN_RUN_DIR}";

    /// A run that had this folder.
    pub fn new(folder: Option<String>) -> Self {
        Self {
            folder,
            varying: Vec::new(),
        }
    }

    /// What the model asked `call` for, with [`Self::FOLDER`] in place of the run's folder.
    pub fn arguments_of(&self, call: &Call) -> Value {
        let asked = call.requested_arguments.as_ref().unwrap_or(&call.arguments);
        let mut arguments = serde_json::json!(asked);
        if let Some(folder) = self.folder.as_deref().filter(|folder| !folder.is_empty()) {
            replace_in_texts(&mut arguments, folder, Self::FOLDER);
        }
        arguments
    }
}

/// Replaces `from` with `to` in every text within `value`.
pub fn replace_in_texts(value: &mut Value, from: &str, to: &str) {
    match value {
        Value::String(text) if text.contains(from) => *text = text.replace(from, to),
        Value::Array(items) => {
            for item in items {
                replace_in_texts(item, from, to);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                replace_in_texts(field, from, to);
            }
        }
        _ => {}
    }
}

impl RunResult {
    /// In an explored run, notes the arguments that differ in `earlier`, which held the same
    /// conversation.
    pub fn note_varying(&mut self, earlier: &Self) {
        let Some(explored) = &mut self.explored else {
            return;
        };
        let explored_earlier = earlier.explored.clone().unwrap_or_default();
        let calls = self.record.trajectory.calls.iter();
        let pairs = calls.zip(&earlier.record.trajectory.calls);
        for (position, (call, earlier_call)) in pairs.enumerate() {
            let Value::Object(arguments) = explored.arguments_of(call) else {
                continue;
            };
            let earlier_arguments = explored_earlier.arguments_of(earlier_call);
            for (name, value) in arguments {
                if earlier_arguments.get(&name) != Some(&value) {
                    explored.varying.push(VaryingArgument {
                        call: position,
                        name,
                    });
                }
            }
        }
    }
}
