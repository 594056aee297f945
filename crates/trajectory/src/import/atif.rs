//! The Agent Trajectory Interchange Format (ATIF).

use dryturn_messages::wire::{Object, Raw, Reader};
use dryturn_messages::{Message, Usage};
use serde::Deserialize;
use serde_json::Value;

use super::builder::Builder;
use super::prompts;
use super::source::Source;
use crate::Record;

pub(super) const SOURCE: Source = Source::Document { recognises, read };

const MAX_SUBAGENT_DEPTH: usize = 16;

/// The trajectory of one agent or sub-agent.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Atif<'a> {
    trajectory_id: Option<String>,
    agent: Option<Raw<'a>>,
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

/// The steps of an agent and of its sub-agents, in one order.
#[derive(Default)]
struct Steps {
    reader: Reader,
    /// The name of the agent that each of the reader's messages belongs to.
    agents: Vec<Option<String>>,
}

fn read(raw: Raw<'_>) -> Result<Vec<Record>, String> {
    let atif: Atif<'_> = raw.read_whole()?;
    let agent = atif.agent.map(Raw::value).unwrap_or_default();
    let Steps { reader, agents } = steps(atif, 0)?;
    if reader.messages.is_empty() {
        return Err("it has no steps".to_owned());
    }
    let mut callers = Vec::new();
    for (message, agent) in reader.messages.iter().zip(&agents) {
        if let Message::Assistant(reply) = message {
            callers.extend(reply.calls.iter().map(|_| agent.clone()));
        }
    }
    let mut builder = Builder::default();
    builder.offer(prompts::definitions(&agent["tool_definitions"]).as_deref());
    builder.push_read(reader)?;
    builder.name_agents(agents.into_iter().flatten());
    for (call, agent) in builder.calls_mut().iter_mut().zip(callers) {
        call.agent = agent;
    }
    Ok(vec![builder.finish()])
}

/// A sub-agent's calls follow the step that refers to it, or else come before the last step.
fn steps(atif: Atif<'_>, depth: usize) -> Result<Steps, String> {
    if depth > MAX_SUBAGENT_DEPTH {
        return Err(format!(
            "sub-agents nest deeper than the limit of {MAX_SUBAGENT_DEPTH}"
        ));
    }
    let mut unplaced: Vec<Atif<'_>> = Vec::new();
    for subagent in atif.subagent_trajectories.unwrap_or_default() {
        unplaced.push(subagent.read_whole()?);
    }
    let mut name = None;
    if let Some(agent) = atif.agent {
        agent.skip()?;
        name = agent.value()["name"].as_str().map(str::to_owned);
    }
    let mut all = Steps::default();
    for (index, &step) in atif.steps.iter().enumerate() {
        let referred_to: Vec<_> = unplaced
            .extract_if(.., |subagent| refers_to(step, subagent))
            .collect();
        let is_last = index + 1 == atif.steps.len();
        if is_last {
            for subagent in unplaced.drain(..) {
                add_subagent(&mut all, subagent, depth + 1)?;
            }
        }
        add_step(&mut all.reader, step).map_err(|why| format!("step {}: {why}", index + 1))?;
        all.agents.resize(all.reader.messages.len(), name.clone());
        for subagent in referred_to {
            add_subagent(&mut all, subagent, depth + 1)?;
        }
    }
    Ok(all)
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
fn add_subagent(all: &mut Steps, subagent: Atif<'_>, depth: usize) -> Result<(), String> {
    let Steps { reader, agents } = steps(subagent, depth)?;
    for (mut message, agent) in reader.messages.into_iter().zip(agents) {
        match &mut message {
            Message::User(_) => continue,
            Message::Assistant(reply) => reply.text.clear(),
            Message::Tool(_) => {}
        }
        all.reader.messages.push(message);
        all.agents.push(agent);
    }
    Ok(())
}
