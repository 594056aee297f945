//! What the model is shown, rebuilt from rows alone.

use std::collections::HashMap;

use dryturn_ledger::{Invocation, InvocationState, Rows};
use dryturn_messages::{History, Message, ToolResult};
use serde_json::json;

/// The history of the rows that are settled. It only ever reads the rows that are new to it.
#[derive(Default)]
pub(crate) struct Transcript {
    history: History,
    turns: usize,
    started_calls: HashMap<String, usize>,
}

impl Transcript {
    /// The whole history. Every step in `rows` must be settled.
    pub(crate) fn history(&mut self, rows: &Rows) -> &History {
        self.read_steps(rows, rows.steps.len());
        self.read_inputs(rows, rows.turns.len());
        &self.history
    }

    /// How many calls to the same tool started before this one, which is in the last step.
    pub(crate) fn earlier_calls(&mut self, rows: &Rows, call: &Invocation) -> usize {
        self.read_steps(rows, call.step);
        let siblings = &rows.invocations[rows.calls_of(call.step).start..call.index];
        let started = siblings
            .iter()
            .filter(|it| it.call.name == call.call.name && !it.executions.is_empty());
        started.count() + self.started_calls.get(&call.call.name).unwrap_or(&0)
    }

    fn read_inputs(&mut self, rows: &Rows, end: usize) {
        for turn in rows.turns.iter().take(end).skip(self.turns) {
            self.history.push(Message::User(turn.input.to_string()));
            self.turns += 1;
        }
    }

    fn read_steps(&mut self, rows: &Rows, end: usize) {
        for step in rows.steps.iter().take(end).skip(self.history.replies()) {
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
                if !invocation.executions.is_empty() {
                    *self
                        .started_calls
                        .entry(invocation.call.name.clone())
                        .or_default() += 1;
                }
            }
        }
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
