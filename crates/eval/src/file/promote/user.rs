//! What a simulated user said, as keys of a scenario.

use dryturn_model::KEY_REMOVED;
use dryturn_results::{RunResult, UserAnswer};
use dryturn_trajectory::Choice;
use serde_json::{Value, json};

use super::fields::{insert_before_checks, tree, value_of};
use crate::file::yaml::{Fields, Tree};

/// Puts `input` and `human` in the place of a simulated `user`, with all that it said in `run`. Rules
/// stay, since they need no model.
pub(super) fn write_out(scenario: &mut Fields, run: &RunResult) -> Result<(), String> {
    let user = value_of(scenario, "user").unwrap_or_default();
    if user["goal"].is_null() {
        return Ok(());
    }
    let inputs: Vec<_> = run.record.turns.iter().map(|turn| &turn.input).collect();
    if inputs.is_empty() {
        return Err("this run cannot be promoted: it ended before its user spoke".to_owned());
    }
    let said = json!([inputs, run.user_answers]);
    if said.to_string().contains(KEY_REMOVED) {
        return Err(
            "this run cannot be promoted: a secret was removed from its user's words".to_owned(),
        );
    }
    let inputs = tree(&json!(inputs))?;
    scenario.retain(|(key, _)| key != "input");
    if let Some(user) = scenario.iter_mut().find(|(key, _)| key == "user") {
        *user = ("input".to_owned(), inputs);
    }
    add_answers(scenario, &run.user_answers)
}

fn add_answers(scenario: &mut Fields, answers: &[UserAnswer]) -> Result<(), String> {
    if answers.is_empty() {
        return Ok(());
    }
    let mut entries = match scenario.iter().position(|(key, _)| key == "human") {
        Some(position) => scenario.remove(position).1.value.into_items(),
        None => Vec::new(),
    };
    for (position, choice) in UserAnswer::positions(answers, entries.len()) {
        entries.insert(position, tree(&entry(choice))?);
    }
    let mut human = tree(&json!([]))?;
    human.value = Tree::Items(entries);
    insert_before_checks(scenario, "human", human);
    Ok(())
}

/// An answer as an entry of `human`.
fn entry(choice: &Choice) -> Value {
    match choice {
        Choice::Answer {
            text: Some(text), ..
        } => json!({"answer_other": text}),
        Choice::Answer { selected, .. } => json!({"answer": selected}),
        _ => json!("cancel"),
    }
}
