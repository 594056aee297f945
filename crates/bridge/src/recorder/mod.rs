//! Joins the model's traffic, the program's pauses and the tools' executions into one record.

mod arrival;
mod bodies;
mod coercion;
mod defaults;
mod entry;
mod executions;
mod injected;
mod named;
mod pairing;
mod parallel;
mod pauses;
mod prompts;
mod routed;
mod same_effect;
mod side_effects;
mod sight;
mod tool_faults;
mod traffic;

use std::collections::BTreeMap;

use dryturn_agent::Agent;
use dryturn_messages::{Arguments, Reply, Stop, Usage};
use dryturn_trajectory::{Record, Turn, TurnFailure, TurnState};
use serde_json::Value;

use crate::findings::{Breach, Fault, Findings};
use crate::routes::Routes;
pub(crate) use arrival::Arrival;
use bodies::OpenBody;
use entry::Entry;
pub(crate) use executions::{Execution, Refused};
use injected::Injected;
use named::Named;
pub(crate) use pairing::ToolRequest;
use routed::LoopCall;

pub(crate) struct Recorder {
    agent: Agent,
    routes: Routes,
    /// The call that our own loop started last, if the agent is that loop.
    loop_call: Option<LoopCall>,
    /// Without its calls, which are the entries.
    record: Record,
    entries: Vec<Entry>,
    replies: Vec<Reply>,
    /// How many replies came before the last turn.
    earlier_replies: usize,
    /// The reply that was given last, and so the one that the program is acting on.
    step: usize,
    /// The schema of each tool that the program has offered the model, by name.
    offered: BTreeMap<String, Value>,
    named: Named,
    /// Each own body that was let run, until it stops. Its number is its position.
    bodies: Vec<Option<OpenBody>>,
    /// How many events have been given a time.
    clock: u32,
    has_used_an_endpoint: bool,
    has_model_traffic: bool,
    /// Whether the program has given its answer to the last turn.
    has_answered: bool,
    breaches: Vec<Breach>,
    faults: Vec<Fault>,
    /// The body of each request that a provider refused and has not accepted since, with its error.
    refused: Vec<(String, Fault)>,
    injected: Injected,
    /// What each request for real embeddings cost.
    embeddings: Vec<Option<Usage>>,
}

impl Recorder {
    pub(crate) fn new(agent: Agent, routes: Routes) -> Self {
        Self {
            agent,
            routes,
            loop_call: None,
            record: Record::default(),
            entries: Vec::new(),
            replies: Vec::new(),
            earlier_replies: 0,
            step: 0,
            offered: BTreeMap::new(),
            named: Named::default(),
            bodies: Vec::new(),
            clock: 0,
            has_used_an_endpoint: false,
            has_model_traffic: false,
            has_answered: false,
            breaches: Vec::new(),
            faults: Vec::new(),
            refused: Vec::new(),
            injected: Injected::default(),
            embeddings: Vec::new(),
        }
    }

    /// Gives a time to something that has just arrived.
    pub(crate) fn arrival(&mut self) -> Arrival {
        Arrival {
            at: self.tick(),
            turn: self.turn_index(),
            step: self.step,
        }
    }

    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    pub(crate) fn note_use_of_an_endpoint(&mut self) {
        self.has_used_an_endpoint = true;
    }

    pub(crate) fn note_answer(&mut self) {
        self.has_answered = true;
    }

    /// Why `answer` does not complete the turn, if the model's last reply was cut off or refused.
    pub(crate) fn failure_behind(&self, answer: &str) -> Option<TurnFailure> {
        let replies = &self.replies[self.earlier_replies..];
        let last = replies.last()?;
        let is_the_answer = |reply: &Reply| reply.text.trim() == answer.trim();
        // The last request may have been for something else, such as a title.
        let mut whole = replies.iter().filter(|reply| reply.stop == Stop::Finished);
        if !answer.trim().is_empty() && whole.any(is_the_answer) {
            return None;
        }
        // A script stops short on purpose, to see what the program says in its own words.
        if last.script_step.is_some() && !is_the_answer(last) {
            return None;
        }
        TurnFailure::of_last_reply(last.stop, &last.text)
    }

    /// A program that retries a refused request has broken the rule once.
    pub(crate) fn note_breach(&mut self, breach: Breach) {
        if self.breaches.last() != Some(&breach) {
            self.breaches.push(breach);
        }
    }

    pub(crate) fn note_fault(&mut self, fault: Fault) {
        self.faults.push(fault);
    }

    /// All of the findings but stderr, which the endpoints do not see.
    pub(crate) fn findings(&self) -> Findings {
        let mut faults = self.faults.clone();
        faults.extend(self.refused.iter().map(|(_, fault)| fault.clone()));
        let bypassed = self.entries.iter().filter(|entry| self.is_bypassed(entry));
        for entry in bypassed {
            let tool = entry.call.name.clone();
            faults.push(if self.is_named(&tool) {
                Fault::Unreported { tool }
            } else {
                Fault::Bypassed { tool }
            });
        }
        let mut breaches = self.breaches.clone();
        breaches.extend(self.breaches_of_open_bodies());
        let named = self.named.tools.values();
        Findings {
            breaches,
            named: self.named.launch.map(|_| named.cloned().collect()),
            offered: self.offered.keys().cloned().collect(),
            faults,
            replies: self.replies.len(),
            injected_faults: self.injected.faults().count(),
            stderr: String::new(),
        }
    }

    pub(crate) fn begin_turn(&mut self, input: &str) {
        self.has_answered = false;
        self.injected.note_recovery();
        self.earlier_replies = self.replies.len();
        self.record.turns.push(Turn::new(input, TurnState::Running));
    }

    /// The last turn.
    pub(crate) fn turn(&self) -> Option<&Turn> {
        self.record.turns.last()
    }

    pub(crate) fn set_state(&mut self, state: TurnState) {
        self.injected.note_recovery();
        if state != TurnState::Parked {
            for entry in &mut self.entries {
                entry.call.hold = None;
            }
        }
        if let Some(turn) = self.record.turns.last_mut() {
            turn.state = state;
        }
    }

    pub(crate) fn record(&self) -> Record {
        let mut record = self.record.clone();
        let calls = self.entries.iter().map(|entry| self.known_of(entry));
        record.trajectory.calls = calls.collect();
        self.join_parallel_spans(&mut record.trajectory.calls);
        record.trajectory.usage = self.usage();
        record.trajectory.sight = self.sight();
        record.model_faults = self.injected.faults().collect();
        record.tools = self.tool_names();
        record.trajectory.agents = self.named.agents.iter().cloned().collect();
        if let Some(input) = &mut record.model_input {
            self.note_lack_of_traffic(input);
        }
        record
    }

    fn usage(&self) -> Option<Usage> {
        if self.replies.is_empty() {
            return None;
        }
        let replies = self.replies.iter();
        let real = replies.filter(|reply| reply.stop != Stop::EndOfScript);
        let embeddings = self.embeddings.iter().copied();
        Usage::sum(real.map(|reply| reply.usage).chain(embeddings))
    }

    pub(crate) fn turn_index(&self) -> usize {
        self.record.turns.len().saturating_sub(1)
    }

    /// Adds a call, and gives its position.
    fn add(&mut self, tool: &str, arguments: Arguments, arrival: Arrival) -> usize {
        self.entries.push(Entry::new(tool, arguments, arrival));
        self.entries.len() - 1
    }
}
