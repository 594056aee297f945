//! What the endpoints and the session have seen, joined into one record.

mod executions;
mod pauses;
mod traffic;

use std::collections::BTreeSet;

use dryturn_agent::{Agent, Tool};
use dryturn_messages::{Arguments, Reply, Stop, Usage};
use dryturn_model::redact;
use dryturn_trajectory::{Call, CallStatus, Choice, Record, Seen, Turn, TurnState, same_value};

use crate::bridge::served;
use crate::{Breach, Fault, Findings};
pub(crate) use executions::Done;

const KEPT_STDERR_BYTES: usize = 1 << 20;

pub(crate) struct Book {
    agent: Agent,
    /// Without its calls, which are the entries.
    record: Record,
    entries: Vec<Entry>,
    /// The model's replies, each with its position in the conversation that asked for it.
    replies: Vec<(usize, Reply)>,
    /// The reply that was given last, and so the one that the program is acting on.
    step: usize,
    offered: BTreeSet<String>,
    findings: Findings,
    stderr: Vec<u8>,
}

/// A call, whether the model asked for it or the program made it unasked.
struct Entry {
    call: Call,
    /// The model's id for it.
    id: Option<String>,
    decision: Option<Choice>,
    /// The last life in which the program paused on it.
    paused_in: Option<usize>,
    /// The last life in which it was run.
    ran_in: Option<usize>,
    /// Whether the tool endpoint has answered it, with or without running it.
    answered: bool,
}

impl Entry {
    fn has(&self, arguments: &Arguments) -> bool {
        same(&self.call.arguments, arguments)
    }

    fn is_approved(&self) -> bool {
        self.decision.as_ref().is_some_and(Choice::approves)
    }

    /// Notes that it goes ahead with `arguments`, which a reviewer or a framework may have changed.
    fn take_arguments(&mut self, arguments: Arguments) {
        if !self.has(&arguments) {
            let requested = std::mem::replace(&mut self.call.arguments, arguments);
            self.call.requested_arguments.get_or_insert(requested);
        }
    }
}

fn same(one: &Arguments, other: &Arguments) -> bool {
    match (one, other) {
        (Arguments::Object(one), Arguments::Object(other)) => same_value(one, other),
        _ => one == other,
    }
}

impl Book {
    pub(crate) fn new(agent: Agent) -> Self {
        let (record, entries, replies, step, offered, findings, stderr) = Default::default();
        Self {
            agent,
            record,
            entries,
            replies,
            step,
            offered,
            findings,
            stderr,
        }
    }

    pub(crate) fn breach(&mut self, expected: &'static str, happened: String) {
        let breach = Breach { expected, happened };
        if self.findings.breaches.last() != Some(&breach) {
            self.findings.breaches.push(breach);
        }
    }

    pub(crate) fn fault(&mut self, fault: Fault) {
        self.findings.faults.push(fault);
    }

    pub(crate) fn note_stderr(&mut self, chunk: &mut Vec<u8>) {
        self.stderr.append(chunk);
        if self.stderr.len() > 2 * KEPT_STDERR_BYTES {
            self.stderr.drain(..KEPT_STDERR_BYTES);
        }
    }

    pub(crate) fn findings(&self) -> Findings {
        let stderr = redact(String::from_utf8_lossy(&self.stderr).into_owned());
        Findings {
            stderr,
            replies: self.replies.len(),
            ..self.findings.clone()
        }
    }

    pub(crate) fn begin_turn(&mut self, input: &str) {
        self.record.turns.push(Turn {
            input: input.to_owned(),
            steps: Vec::new(),
            state: TurnState::Running,
        });
    }

    pub(crate) fn turn(&self) -> Option<&Turn> {
        self.record.turns.last()
    }

    pub(crate) fn set_state(&mut self, state: TurnState) {
        if state != TurnState::Parked {
            self.entries
                .iter_mut()
                .for_each(|entry| entry.call.hold = None);
        }
        self.record
            .turns
            .last_mut()
            .into_iter()
            .for_each(|turn| turn.state = state.clone());
    }

    fn turn_index(&self) -> usize {
        self.record.turns.len().saturating_sub(1)
    }

    fn served(&self, name: &str) -> Option<&Tool> {
        served(&self.agent).find(|tool| tool.spec().name == name)
    }

    fn add(&mut self, name: &str, arguments: Arguments, id: Option<String>) -> usize {
        let call = Call {
            status: CallStatus::Pending,
            turn: self.turn_index(),
            step: self.step,
            effects: Some(0),
            seen: Some(Seen::AtTool),
            ..Call::new(name, arguments)
        };
        self.entries.push(Entry {
            call,
            id,
            decision: None,
            paused_in: None,
            ran_in: None,
            answered: false,
        });
        self.entries.len() - 1
    }

    /// The first call to `tool` that `fits`, among those that the program is acting on.
    fn find(&self, tool: &str, fits: impl Fn(&Entry) -> bool) -> Option<usize> {
        let current = |call: &Call| {
            (call.turn, call.step) == (self.turn_index(), self.step) && call.name == tool
        };
        self.entries
            .iter()
            .position(|entry| current(&entry.call) && fits(entry))
    }

    pub(crate) fn record(&self) -> Record {
        let mut record = self.record.clone();
        record.trajectory.calls = self.entries.iter().map(|entry| self.call(entry)).collect();
        let replies = self
            .replies
            .iter()
            .map(|(_, reply)| reply)
            .filter(|reply| reply.stop != Stop::EndOfScript);
        record.trajectory.usage =
            Usage::sum(replies.map(|reply| reply.usage)).filter(|_| !self.replies.is_empty());
        let served = self.agent.tools().iter().map(|tool| &tool.spec().name);
        let known = served
            .chain(&self.offered)
            .chain(self.entries.iter().map(|entry| &entry.call.name));
        record.tools = Some(
            known
                .cloned()
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect(),
        );
        record
    }
}
