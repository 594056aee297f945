//! Counting what an exploration has tried, in room that does not grow with its runs.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use dryturn_results::{Coverage, Exploration, Failure, RunResult};
use dryturn_trajectory::{Call, CallStatus};
use serde_json::Value;

use super::changes::Changes;
use super::context::Context;
use super::gaps::{Gaps, gave_an_error_result};
use crate::checks::is_nothing;
use crate::scenario::{Explore, MixIn};
use crate::search::point_in_call::PointInCall;

/// Distinct outcomes are counted up to this many.
const MOST_OUTCOMES: usize = 10_000;
/// How many words at the start of an error tell its kind. Later ones tend to echo the arguments.
const ERROR_WORDS: usize = 4;

/// What one run tried.
#[derive(Default)]
pub(super) struct Counts {
    tools: Coverage,
    /// The tool of each call whose result says that it is an error.
    error_results: Vec<String>,
    /// The outcome of each call that the model made.
    outcomes: Vec<u64>,
    /// How many calls were seen to change the database, if they can be counted.
    changes: Option<usize>,
    /// What happened when its conversation was held again, if it was.
    mixed_in: Option<MixIn>,
}

impl Counts {
    pub(super) fn of(run: &RunResult, changes: Option<usize>) -> Self {
        let calls = run.record.trajectory.calls.iter();
        let mut counts = Self {
            outcomes: calls.filter(|call| !call.unasked).map(outcome).collect(),
            changes,
            ..Self::default()
        };
        counts.add_calls(run);
        counts
    }

    /// Adds the `run` that held the same conversation again, with a crash or a fault at `point`.
    pub(super) fn add_repeat(&mut self, run: &RunResult, point: &PointInCall) {
        self.add_calls(run);
        self.tools.add_crash(&point.tool);
        self.mixed_in = Some(point.kind);
    }

    fn add_calls(&mut self, run: &RunResult) {
        self.tools.add_run(run);
        let calls = run.record.trajectory.calls.iter();
        let errors = calls.filter(|call| gave_an_error_result(call));
        self.error_results
            .extend(errors.map(|call| call.name.clone()));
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

/// What all the runs so far have tried.
pub(super) struct Tally {
    pub(super) summary: Exploration,
    outcomes: HashSet<u64>,
    /// How many of each tool's results said that they were errors.
    error_results: BTreeMap<String, u64>,
    changes: Option<usize>,
    /// The errors about tools that no run has shown.
    unknown_tools: Option<Vec<Failure>>,
}

impl Tally {
    pub(super) fn new(seed: u64, calls_allowed: usize) -> Self {
        let mut summary = Exploration::new(seed);
        summary.calls_allowed = calls_allowed;
        Self {
            summary,
            outcomes: HashSet::new(),
            error_results: BTreeMap::new(),
            changes: None,
            unknown_tools: None,
        }
    }

    pub(super) fn add(&mut self, counts: &Counts, unknown_tools: Vec<Failure>) {
        self.summary.runs += 1;
        self.summary.calls += counts.outcomes.len();
        self.summary.longest = self.summary.longest.max(counts.outcomes.len());
        self.summary.crashes += usize::from(counts.mixed_in == Some(MixIn::Crashes));
        self.summary.faults += usize::from(counts.mixed_in == Some(MixIn::Faults));
        if let Some(changes) = counts.changes {
            *self.changes.get_or_insert(0) += changes;
        }
        for tool in &counts.error_results {
            *self.error_results.entry(tool.clone()).or_default() += 1;
        }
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

    /// Notes the tools that a whole search left untested. Returns an error for each name in the
    /// scenario that has matched nothing, and each setting that took no effect.
    pub(super) fn close(&mut self, explore: &Explore, context: &Context) -> Vec<Failure> {
        let tools = context.catalog.names();
        for tool in &tools {
            self.summary.tools.list(tool);
        }
        let gaps = Gaps::find(&self.summary.tools, &self.error_results, explore, context);
        self.summary.unreached = gaps.unreached;
        self.summary.idle = gaps.idle;
        let has_checked_tables = context
            .changes
            .get()
            .is_some_and(Changes::has_checked_tables);
        self.summary.changes = self.changes.filter(|_| has_checked_tables);

        let mut faults = gaps.faults;
        if tools.is_empty() {
            faults.push("the agent offered its model no tool, so nothing was explored".to_owned());
        }
        if explore.with.contains(&MixIn::Crashes) && self.summary.crashes == 0 {
            faults
                .push("`with: [crashes]` took no effect: no call started, to crash in".to_owned());
        }
        if explore.with.contains(&MixIn::Faults) && self.summary.faults == 0 {
            faults.push(
                "`with: [faults]` took no effect: no call started, to have a fault".to_owned(),
            );
        }
        let known = self.summary.tools.tools().map(|(name, _)| name);
        let known: Vec<_> = known.chain(context.routes.tools()).collect();
        faults.extend(context.real.unknown(known.iter().copied()));
        faults.extend(explore.unknown_tools(known.into_iter()));
        faults.extend(explore.unknown_values(&context.catalog.arguments()));
        let mut errors = self.unknown_tools.take().unwrap_or_default();
        errors.extend(faults.iter().map(|why| Failure::error(&context.place, why)));
        errors
    }
}
