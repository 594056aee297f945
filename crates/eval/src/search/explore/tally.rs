//! Counting what an exploration has tried, in room that does not grow with its runs.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use dryturn_results::{Coverage, Exploration, Failure, RunResult};
use dryturn_trajectory::{Call, CallStatus};
use serde_json::Value;

use super::terms::Terms;
use crate::scenario::{Explore, MixIn};

/// Distinct outcomes are counted up to this many.
const MOST_OUTCOMES: usize = 10_000;
/// How many words at the start of an error tell its kind. Later ones tend to echo the arguments.
const ERROR_WORDS: usize = 4;

/// What one run tried.
#[derive(Default)]
pub(super) struct Counts {
    tools: Coverage,
    /// The outcome of each call that the model made.
    outcomes: Vec<u64>,
    /// Whether its conversation was held again and killed.
    pub(super) was_crashed: bool,
}

impl Counts {
    pub(super) fn of(run: &RunResult) -> Self {
        let mut tools = Coverage::default();
        tools.add_run(run);
        let record = &run.record;
        let asked = record.trajectory.calls.iter().filter(|call| !call.unasked);
        Self {
            tools,
            outcomes: asked.map(outcome).collect(),
            was_crashed: false,
        }
    }
}

/// A hash of the call's tool, its status and the kind of its result.
fn outcome(call: &Call) -> u64 {
    let mut hasher = DefaultHasher::new();
    call.name.hash(&mut hasher);
    discriminant(&call.status).hash(&mut hasher);
    match &call.result {
        Some(Value::String(error)) if call.status == CallStatus::Failed => {
            let words = error.split_whitespace().take(ERROR_WORDS);
            for word in words.filter(|word| word.chars().all(char::is_alphabetic)) {
                word.hash(&mut hasher);
            }
        }
        Some(Value::Object(fields)) => {
            for (key, value) in fields {
                key.hash(&mut hasher);
                is_nothing(value).hash(&mut hasher);
            }
        }
        Some(result) => is_nothing(result).hash(&mut hasher),
        None => {}
    }
    hasher.finish()
}

fn is_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

/// What all the runs so far have tried.
pub(super) struct Tally {
    pub(super) summary: Exploration,
    outcomes: HashSet<u64>,
    has_crashed: bool,
    /// The errors about tools that no run has shown.
    unknown_tools: Option<Vec<Failure>>,
}

impl Tally {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            summary: Exploration::new(seed),
            outcomes: HashSet::new(),
            has_crashed: false,
            unknown_tools: None,
        }
    }

    pub(super) fn add(&mut self, counts: &Counts, unknown_tools: Vec<Failure>) {
        self.summary.runs += 1;
        self.summary.calls += counts.outcomes.len();
        self.has_crashed |= counts.was_crashed;
        self.summary.tools.add(&counts.tools);
        let room = MOST_OUTCOMES - self.outcomes.len();
        self.outcomes.extend(counts.outcomes.iter().take(room));
        self.summary.outcomes = self.outcomes.len();
        match &mut self.unknown_tools {
            Some(so_far) => {
                so_far.retain(|error| unknown_tools.iter().any(|it| it.place == error.place));
            }
            None => self.unknown_tools = Some(unknown_tools),
        }
    }

    /// Notes the tools that a whole search never reached. Returns an error for each name in the
    /// scenario that has matched nothing, and each setting that took no effect.
    pub(super) fn close(&mut self, explore: &Explore, terms: &Terms) -> Vec<Failure> {
        let tools = terms.catalog.names();
        for tool in &tools {
            self.summary.tools.list(tool);
            let counts = self.summary.tools.tool(tool).copied().unwrap_or_default();
            let failed_as_told = counts.failed > 0 && terms.made_to_fail.contains(tool);
            if !counts.was_reached() && !failed_as_told {
                self.summary.unreached.push(tool.clone());
            }
        }

        let mut faults = Vec::new();
        if tools.is_empty() {
            faults.push("the agent offered its model no tool, so nothing was explored".to_owned());
        }
        if explore.with.contains(&MixIn::Crashes) && !self.has_crashed {
            faults
                .push("`with: [crashes]` took no effect: no call started, to crash in".to_owned());
        }
        let known = self.summary.tools.tools().map(|(name, _)| name);
        let known: Vec<_> = known.chain(terms.routes.tools()).collect();
        faults.extend(terms.real.unknown(known.into_iter()));
        faults.extend(explore.unknown_values(&terms.catalog.arguments()));
        let mut errors = self.unknown_tools.take().unwrap_or_default();
        errors.extend(faults.iter().map(|why| Failure::error(&terms.place, why)));
        errors
    }
}
