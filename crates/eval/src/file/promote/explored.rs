//! The run that an exploration found, as keys of a scripted scenario.
//!
//! That scenario must pass once the hole is mended, when a tool may refuse the last call or hold it
//! for a review. It must not pass just because its calls have gone stale. So every call has to be
//! valid, and those before the last have to work as they did.

use std::collections::BTreeMap;

use dryturn_results::{Explored, RunResult};
use dryturn_trajectory::{Call, CallStatus, Seen, Turn, TurnFailure, TurnState};
use serde_json::{Map, Value, json};

use super::needed::needed_part;

/// The comment on what to do when a mend makes its own checks miss.
pub(super) const ADVICE: &str = "\
# `expect` fails if the script goes stale: if a call is invalid, or one before the last stops working.
# If your mend does that to a call on purpose, cut its check down to `tool_requested: TOOL`.
";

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

    /// The checks on each of its calls, and the one that lets its last turn end as it did.
    pub(super) fn checks(&self) -> Vec<Value> {
        let mut checks = Vec::new();
        let calls: Vec<&Call> = self.calls().collect();
        let arguments = calls.iter().map(|call| self.explored.arguments_of(call));
        let arguments: Vec<Value> = arguments.collect();
        for (position, call) in calls.iter().enumerate() {
            checks.push(check_on(call, &arguments[position + 1..]));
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

/// What is expected of `call`, after which come calls with the `later` arguments.
fn check_on(call: &Call, later: &[Value]) -> Value {
    if call.status == CallStatus::Invalid {
        return json!({"tool_requested": call.name});
    }
    let is_in_sight =
        call.seen != Some(Seen::InModelTraffic) && !call.left_to_body && !call.paused_in_body;
    if later.is_empty() || call.status != CallStatus::Ran || !is_in_sight {
        return json!({"tool_requested": {"name": call.name, "valid": true}});
    }
    match call.result.as_ref().and_then(|it| needed_part(it, later)) {
        Some(result) => json!({"tool_called": {"name": call.name, "result": result}}),
        None => json!({"tool_called": call.name}),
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
