//! Rows from an eval set of Google's Agent Development Kit: one for each case.

use dryturn_trajectory::{Record, TurnState, import};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::cells::{CHECKS, Row};
use super::slot::may_be_an_operator;

/// The column of the calls that a case expects.
const CALLS: &str = "calls";

#[derive(Deserialize)]
struct EvalSet<T> {
    #[serde(alias = "evalCases")]
    eval_cases: Vec<T>,
}

/// What a case has beside its conversation.
#[derive(Deserialize)]
struct Case {
    #[serde(default, alias = "evalId")]
    eval_id: Value,
    #[serde(default, alias = "sessionInput")]
    session_input: Value,
}

pub(super) fn is_eval_set(text: &str) -> bool {
    text.trim_start().starts_with('{') && serde_json::from_str::<EvalSet<IgnoredAny>>(text).is_ok()
}

/// Each row checks its own calls, unless the scenario has `wanted` them for a check of its own.
pub(super) fn rows(text: &str, wanted: &[String]) -> Result<Vec<Row>, String> {
    let runs = import(text).map_err(|why| why.to_string())?;
    let set: EvalSet<Case> = serde_json::from_str(text).map_err(|why| why.to_string())?;
    let checks_its_calls = !wanted.iter().any(|column| column == CALLS);
    let mut rows = Vec::with_capacity(runs.len());
    for (index, (case, run)) in set.eval_cases.into_iter().zip(runs).enumerate() {
        let calls = calls(&run).map_err(|why| format!("case {}: {why}", index + 1))?;
        let mut row = Row::new();
        if checks_its_calls {
            row.insert(CHECKS.to_owned(), check_of(&calls));
        }
        row.insert(CALLS.to_owned(), calls);
        row.insert("eval_id".to_owned(), case.eval_id);
        row.insert("state".to_owned(), case.session_input["state"].clone());
        row.insert("input".to_owned(), input(&run));
        row.insert("expected_output".to_owned(), last_answer(&run).into());
        rows.push(row);
    }
    Ok(rows)
}

fn calls(run: &Record) -> Result<Value, String> {
    let mut calls = Vec::new();
    for call in &run.trajectory.calls {
        calls.push(json!({"name": call.name, "arguments": call.arguments.object()?}));
    }
    Ok(calls.into())
}

/// The check that a run makes exactly `calls`, whose arguments are data and never patterns.
fn check_of(calls: &Value) -> Value {
    let mut patterns = calls.clone();
    for call in patterns.as_array_mut().into_iter().flatten() {
        if may_be_an_operator(&call["arguments"]) {
            call["arguments"] = json!({"$literal": call["arguments"]});
        }
    }
    json!({"trajectory": {"calls": patterns}})
}

/// The user's message, or a list if there are several.
fn input(run: &Record) -> Value {
    match run.turns.as_slice() {
        [only] => only.input.as_str().into(),
        turns => turns.iter().map(|turn| turn.input.as_str()).collect(),
    }
}

fn last_answer(run: &Record) -> Option<&str> {
    match &run.turns.last()?.state {
        TurnState::Completed { answer } => Some(&answer.as_ref()?.text),
        _ => None,
    }
}
