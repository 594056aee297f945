//! The run that an exploration found, as keys of a scripted scenario.
//!
//! That scenario must pass once the hole is mended, when a tool may refuse a call or hold it for a
//! review. So it expects each call to be asked for and no more, and settles reviews by a policy.

use std::collections::BTreeMap;

use dryturn_results::{Explored, RunResult};
use dryturn_trajectory::{Call, Turn, TurnFailure, TurnState};
use serde_json::{Map, Value, json};

/// What the model says at the end of a turn that the exploration broke off.
const LAST_WORDS: &str = "Done.";

/// A run that an exploration made up.
pub(super) struct Found<'a> {
    pub(super) run: &'a RunResult,
    pub(super) explored: &'a Explored,
}

impl Found<'_> {
    /// The calls that the model asked for.
    fn calls(&self) -> impl Iterator<Item = &Call> {
        let calls = self.run.record.trajectory.calls.iter();
        calls.filter(|call| !call.unasked && !call.hosted)
    }

    /// The model's replies, in every turn.
    pub(super) fn script(&self) -> Value {
        let turns = self.run.record.turns.iter().enumerate();
        turns
            .flat_map(|(number, turn)| self.steps_of(number, turn))
            .collect()
    }

    fn steps_of(&self, number: usize, turn: &Turn) -> Vec<Value> {
        let mut calls: BTreeMap<usize, Vec<Value>> = BTreeMap::new();
        for call in self.calls().filter(|call| call.turn == number) {
            let arguments = self.explored.arguments_of(call);
            let written = json!({"name": call.name, "arguments": arguments});
            calls.entry(call.step).or_default().push(written);
        }
        let mut steps: BTreeMap<usize, Map<String, Value>> = BTreeMap::new();
        for step in &turn.steps {
            let keys = steps.entry(step.index).or_default();
            keys.insert("text".to_owned(), json!(step.text));
        }
        for (index, mut calls) in calls {
            let keys = steps.entry(index).or_default();
            if calls.len() == 1 {
                keys.insert("call".to_owned(), calls.remove(0));
            } else {
                keys.insert("calls".to_owned(), calls.into());
            }
        }
        let mut steps: Vec<Value> = steps.into_values().map(Value::Object).collect();
        let has_calls = |step: &Value| step.get("call").or(step.get("calls")).is_some();
        if steps.last().is_none_or(has_calls) {
            steps.push(last_step(turn));
        }
        steps
    }

    /// The checks that let its calls fail, and its last turn end as it did.
    pub(super) fn checks(&self) -> Vec<Value> {
        let mut checks = Vec::new();
        for call in self.calls() {
            // If such a call could fail unnoticed, the scenario would pass with the hole still open.
            if !self.has_a_varying_argument(&call.name) {
                checks.push(json!({"tool_requested": call.name}));
            }
        }
        let endings_of_the_script = [TurnFailure::MAX_STEPS, TurnFailure::INVALID_ANSWER];
        if let Some(TurnState::Failed(failure)) = self.run.record.state()
            && endings_of_the_script.contains(&failure.reason.as_str())
        {
            checks.push(json!({"turn_failed": failure.reason}));
        }
        checks
    }

    fn has_a_varying_argument(&self, tool: &str) -> bool {
        let calls = &self.run.record.trajectory.calls;
        let varying = self.explored.varying.iter();
        varying
            .filter_map(|argument| calls.get(argument.call))
            .any(|call| call.name == tool)
    }

    /// A comment for each argument that a script cannot repeat.
    pub(super) fn warnings(&self) -> String {
        let mut comments = String::new();
        for argument in &self.explored.varying {
            comments += &format!(
                "# WARNING: {:?} in call {} came from a result that differs from run to run.\n\
                 # This script repeats the failure only once the tool or the fixture gives the \
                 same value every time.\n",
                argument.name,
                argument.call.saturating_add(1)
            );
        }
        comments
    }
}

fn last_step(turn: &Turn) -> Value {
    if let TurnState::Completed {
        answer: Some(answer),
    } = &turn.state
        && let Some(data) = &answer.data
    {
        return json!({"data": data});
    }
    json!({"text": LAST_WORDS})
}
