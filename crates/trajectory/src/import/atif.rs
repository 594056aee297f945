//! The Agent Trajectory Interchange Format (ATIF).

use dryturn_messages::wire::{Object, Raw, Reader};
use dryturn_messages::{Message, Usage};
use serde::Deserialize;
use serde_json::Value;

use super::builder::Builder;
use super::sources::Source;
use crate::Record;

pub(super) const SOURCE: Source = Source::Document { recognises, read };

const MAX_SUBAGENT_DEPTH: usize = 16;

/// The trajectory of one agent or sub-agent.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Atif<'a> {
    trajectory_id: Option<String>,
    steps: Vec<Raw<'a>>,
    subagent_trajectories: Option<Vec<Raw<'a>>>,
}

/// What a step says about itself, beside its message.
#[derive(Deserialize)]
struct Step {
    is_copied_context: Option<bool>,
    llm_call_count: Option<u32>,
}

fn recognises(object: &Object<'_>) -> bool {
    let version = object.text("schema_version");
    version.is_some_and(|version| version.starts_with("ATIF"))
}

fn read(raw: Raw<'_>) -> Result<Vec<Record>, String> {
    let messages = messages(raw.read_whole()?, 0)?;
    if messages.is_empty() {
        return Err("it has no steps".to_owned());
    }
    Ok(vec![Builder::record_of(messages)?])
}

/// A sub-agent's calls follow the step that refers to it, or else come before the last step.
fn messages(atif: Atif<'_>, depth: usize) -> Result<Vec<Message>, String> {
    if depth > MAX_SUBAGENT_DEPTH {
        return Err(format!(
            "sub-agents nest deeper than the limit of {MAX_SUBAGENT_DEPTH}"
        ));
    }
    let mut unplaced: Vec<Atif<'_>> = Vec::new();
    for subagent in atif.subagent_trajectories.unwrap_or_default() {
        unplaced.push(subagent.read_whole()?);
    }
    let mut reader = Reader::default();
    for (index, &step) in atif.steps.iter().enumerate() {
        let referred_to: Vec<_> = unplaced
            .extract_if(.., |subagent| refers_to(step, subagent))
            .collect();
        let is_last = index + 1 == atif.steps.len();
        if is_last {
            for subagent in unplaced.drain(..) {
                add_subagent(&mut reader, subagent, depth + 1)?;
            }
        }
        add_step(&mut reader, step).map_err(|why| format!("step {}: {why}", index + 1))?;
        for subagent in referred_to {
            add_subagent(&mut reader, subagent, depth + 1)?;
        }
    }
    Ok(reader.messages)
}

/// Whether the sub-agent's id is anywhere in the step, as a whole JSON string.
fn refers_to(step: Raw<'_>, subagent: &Atif<'_>) -> bool {
    let Some(id) = subagent.trajectory_id.as_deref() else {
        return false;
    };
    let quoted = Value::from(id).to_string();
    step.json().contains(&quoted)
}

fn add_step(reader: &mut Reader, raw: Raw<'_>) -> Result<(), String> {
    let start = reader.messages.len();
    reader.entry(raw)?;
    let step: Step = raw.read()?;
    let spent_nothing = step.is_copied_context == Some(true) || step.llm_call_count == Some(0);
    if spent_nothing && let Some(Message::Assistant(reply)) = reader.messages.get_mut(start) {
        reply.usage = Some(Usage::NONE);
    }
    Ok(())
}

/// Adds a sub-agent's calls and results. What it was told and what it said never reached the user.
fn add_subagent(reader: &mut Reader, subagent: Atif<'_>, depth: usize) -> Result<(), String> {
    for mut message in messages(subagent, depth)? {
        match &mut message {
            Message::User(_) => continue,
            Message::Assistant(reply) => reply.text.clear(),
            Message::Tool(_) => {}
        }
        reader.messages.push(message);
    }
    Ok(())
}
