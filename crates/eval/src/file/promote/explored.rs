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
            checks.push(json!({"tool_requested": call.name}));
        }
        let endings_of_the_script = [TurnFailure::MAX_STEPS, TurnFailure::INVALID_ANSWER];
        if let Some(TurnState::Failed(failure)) = self.run.record.state()
            && endings_of_the_script.contains(&failure.reason.as_str())
        {
            checks.push(json!({"turn_failed": failure.reason}));
        }
        checks
    }

    /// Why no script can repeat it. With a stale id, one could pass while the hole is still open.
    pub(super) fn why_unrepeatable(&self) -> Option<String> {
        let argument = self.explored.varying.first()?;
        Some(format!(
            "no script can repeat it: {:?} in call {} came from a result that differs from run to \
             run. Keep the exploration as the test, or have the tool give the same value each time",
            argument.name,
            argument.call.saturating_add(1)
        ))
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
