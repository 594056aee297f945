//! Joins the model's traffic, the program's pauses and the tools' executions into one record.

mod entry;
mod executions;
mod pauses;
mod traffic;

use std::collections::BTreeSet;

use dryturn_agent::Agent;
use dryturn_messages::{Arguments, Reply, Stop, Usage};
use dryturn_trajectory::{Record, Turn, TurnState};

use crate::findings::{Breach, Fault, Findings};
use entry::Entry;
pub(crate) use executions::{Execution, Refused};

pub(crate) struct Recorder {
    agent: Agent,
    /// Without its calls, which are the entries.
    record: Record,
    entries: Vec<Entry>,
    replies: Vec<Reply>,
    /// The reply that was given last, and so the one that the program is acting on.
    step: usize,
    /// The names of the tools that the program has offered the model.
    offered: BTreeSet<String>,
    breaches: Vec<Breach>,
    faults: Vec<Fault>,
}

impl Recorder {
    pub(crate) fn new(agent: Agent) -> Self {
        Self {
            agent,
            record: Record::default(),
            entries: Vec::new(),
            replies: Vec::new(),
            step: 0,
            offered: BTreeSet::new(),
            breaches: Vec::new(),
            faults: Vec::new(),
        }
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
        Findings {
            breaches: self.breaches.clone(),
            faults: self.faults.clone(),
            replies: self.replies.len(),
            stderr: String::new(),
        }
    }

    pub(crate) fn begin_turn(&mut self, input: &str) {
        self.record.turns.push(Turn::new(input, TurnState::Running));
    }

    /// The last turn.
    pub(crate) fn turn(&self) -> Option<&Turn> {
        self.record.turns.last()
    }

    pub(crate) fn set_state(&mut self, state: TurnState) {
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
        record.trajectory.usage = self.usage();
        record.tools = Some(self.tool_names());
        record
    }

    fn usage(&self) -> Option<Usage> {
        if self.replies.is_empty() {
            return None;
        }
        let replies = self.replies.iter();
        let real = replies.filter(|reply| reply.stop != Stop::EndOfScript);
        Usage::sum(real.map(|reply| reply.usage))
    }

    /// Every tool that is served, was offered to the model or was called.
    fn tool_names(&self) -> Vec<String> {
        let mut names = self.offered.clone();
        names.extend(
            self.agent
                .tools()
                .iter()
                .map(|tool| tool.spec().name.clone()),
        );
        names.extend(self.entries.iter().map(|entry| entry.call.name.clone()));
        names.into_iter().collect()
    }

    fn turn_index(&self) -> usize {
        self.record.turns.len().saturating_sub(1)
    }

    /// Adds a call to the current step, and gives its position.
    fn add(&mut self, tool: &str, arguments: Arguments) -> usize {
        let entry = Entry::new(tool, arguments, self.turn_index(), self.step);
        self.entries.push(entry);
        self.entries.len() - 1
    }

    /// The position of the first call to `tool` in the current step that `fits`.
    fn find(&self, tool: &str, fits: impl Fn(&Entry) -> bool) -> Option<usize> {
        let turn = self.turn_index();
        self.entries.iter().position(|entry| {
            let call = &entry.call;
            call.turn == turn && call.step == self.step && call.name == tool && fits(entry)
        })
    }
}
