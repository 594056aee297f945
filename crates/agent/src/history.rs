//! What the model is shown, rebuilt from rows alone.

use std::collections::HashMap;

use dryturn_ledger::{Invocation, InvocationState, Rows};
use dryturn_messages::{History, Message, ToolResult};
use serde_json::json;

use crate::sub_agent::task_of;

/// The histories of the agents at work. It only ever reads the rows that are new to it.
#[derive(Default)]
pub(crate) struct Transcript {
    outermost: Thread,
    /// Those of the sub-agents that have been given a task in the outermost agent's last step, by
    /// the position of the call that gave it.
    sub_agents: HashMap<usize, Thread>,
    /// How many calls to each tool have started, among the first `calls_counted`.
    started_calls: HashMap<String, usize>,
    calls_counted: usize,
}

/// What one agent has been told and has said.
#[derive(Default)]
struct Thread {
    history: History,
    /// How many of the conversation's turns and steps it has looked at.
    turns: usize,
    steps: usize,
    /// How many replies it has given since its last message.
    steps_taken: usize,
}

impl Transcript {
    /// The whole history of the agent that is at work. All of that agent's steps must be settled.
    pub(crate) fn history(&mut self, rows: &Rows) -> &History {
        &self.read(rows).history
    }

    /// How many steps the agent that is at work has taken in its turn or its task.
    pub(crate) fn steps_taken(&mut self, rows: &Rows) -> usize {
        self.read(rows).steps_taken
    }

    /// How many other calls to the same tool have started. `call` is the one that is about to run.
    pub(crate) fn earlier_calls(&mut self, rows: &Rows, call: &Invocation) -> usize {
        let open = rows.open_calls();
        for settled in rows
            .invocations
            .iter()
            .take(open.start)
            .skip(self.calls_counted)
        {
            if !settled.executions.is_empty() {
                let name = settled.call.name.clone();
                *self.started_calls.entry(name).or_default() += 1;
            }
        }
        self.calls_counted = self.calls_counted.max(open.start);
        let started = rows.invocations[open]
            .iter()
            .filter(|it| it.index != call.index && it.call.name == call.call.name)
            .filter(|it| !it.executions.is_empty());
        started.count() + self.started_calls.get(&call.call.name).unwrap_or(&0)
    }

    fn read(&mut self, rows: &Rows) -> &Thread {
        let Some(call) = rows.delegation() else {
            self.sub_agents.clear();
            self.outermost.read_steps(rows, None);
            self.outermost.read_inputs(rows, rows.turns.len());
            return &self.outermost;
        };
        let thread = self.sub_agents.entry(call.index);
        let thread = thread.or_insert_with(|| Thread::of_sub_agent(rows, call));
        thread.read_steps(rows, Some(call.index));
        thread
    }
}

impl Thread {
    fn of_sub_agent(rows: &Rows, call: &Invocation) -> Self {
        let mut thread = Self {
            turns: rows.turns.len(),
            steps: call.step + 1,
            ..Self::default()
        };
        thread.history.push(Message::User(task_of(call)));
        thread
    }

    fn read_inputs(&mut self, rows: &Rows, end: usize) {
        for turn in rows.turns.iter().take(end).skip(self.turns) {
            self.history.push(Message::User(turn.input.to_string()));
            self.turns += 1;
            self.steps_taken = 0;
        }
    }

    /// Reads the new steps that have this `parent`.
    fn read_steps(&mut self, rows: &Rows, parent: Option<usize>) {
        let new = rows.steps.iter().skip(self.steps);
        for step in new.filter(|step| step.parent == parent) {
            self.read_inputs(rows, step.turn + 1);
            let invocations = &rows.invocations[rows.calls_of(step.index)];
            let calls = invocations
                .iter()
                .map(|invocation| invocation.call.clone())
                .collect();
            let mut reply = step.reply.clone();
            reply.calls = calls;
            self.history.push(Message::Assistant(reply));
            for invocation in invocations {
                self.history.push(Message::Tool(result(invocation)));
            }
            self.steps_taken += 1;
        }
        self.steps = rows.steps.len();
    }
}

fn result(invocation: &Invocation) -> ToolResult {
    let result = invocation.result.clone().unwrap_or_default();
    ToolResult {
        call_id: invocation.call.id.clone(),
        name: invocation.call.name.clone(),
        content: match &invocation.edited {
            Some(arguments) => {
                json!({"note": "A reviewer changed the arguments.", "arguments": arguments, "result": result})
            }
            None => result,
        },
        is_error: invocation.state != InvocationState::Ran,
    }
}
