//! From messages to a run record.

use dryturn_messages::{Arguments, Message, Reply, Stop, ToolResult, Usage};
use serde_json::Value;

use super::open_calls::OpenCalls;
use crate::{Answer, Call, CallStatus, Record, Step, Turn, TurnFailure, TurnState};

/// A record that grows by one message at a time.
#[derive(Default)]
pub(super) struct Builder {
    record: Record,
    /// What each model reply spent. There is one entry for each step.
    usages: Vec<Option<Usage>>,
    open_calls: OpenCalls,
}

impl Builder {
    /// The record of a whole conversation.
    pub(super) fn record_of(messages: Vec<Message>) -> Record {
        let mut call_count = 0;
        for message in &messages {
            if let Message::Assistant(reply) = message {
                call_count += reply.calls.len();
            }
        }
        let mut builder = Self::default();
        builder.open_calls.reserve(call_count);
        builder.record.trajectory.calls.reserve_exact(call_count);
        builder.usages.reserve_exact(messages.len());
        for message in messages {
            builder.push(message);
        }
        builder.finish()
    }

    pub(super) fn push(&mut self, message: Message) {
        match message {
            Message::User(input) => self.begin_turn(input),
            Message::Assistant(reply) => self.add_reply(reply),
            Message::Tool(result) => self.add_result(result),
        }
    }

    /// The call that a result with this id and name, either of which may be empty, belongs to.
    pub(super) fn call_for_result(&mut self, id: &str, name: &str) -> Option<&mut Call> {
        let calls = &self.record.trajectory.calls;
        let position = match self.open_calls.take(calls, id, name) {
            Some(position) => position,
            None if name.is_empty() => return None,
            // A result with a name is evidence of a call, even where the log has lost that call.
            None => self.add_call(String::new(), Call::new(name, Arguments::NotCaptured)),
        };
        Some(&mut self.record.trajectory.calls[position])
    }

    pub(super) fn finish(mut self) -> Record {
        self.ensure_turn();
        self.record.trajectory.usage = Usage::sum(self.usages);
        self.record.shrink_to_fit();
        self.record
    }

    fn begin_turn(&mut self, input: String) {
        self.record.turns.push(Turn {
            input,
            steps: Vec::new(),
            state: TurnState::Completed { answer: None },
        });
    }

    /// The position of the last turn. One is begun if the log starts after the user has spoken.
    fn ensure_turn(&mut self) -> usize {
        if self.record.turns.is_empty() {
            self.begin_turn(String::new());
        }
        self.record.turns.len() - 1
    }

    fn add_reply(&mut self, reply: Reply) {
        let step = self.usages.len();
        self.usages.push(reply.usage);
        let last = self.ensure_turn();
        let turn = &mut self.record.turns[last];
        turn.state = state_after(&reply);
        if !reply.text.is_empty() {
            turn.steps.push(Step {
                index: step,
                text: reply.text,
            });
        }
        for call in reply.calls {
            self.add_call(call.id, Call::new(call.name, call.arguments));
        }
    }

    /// Adds a call to the last step, and gives its position.
    fn add_call(&mut self, id: String, mut call: Call) -> usize {
        call.turn = self.ensure_turn();
        call.step = self.usages.len().saturating_sub(1);
        self.open_calls.add(id);
        let calls = &mut self.record.trajectory.calls;
        calls.push(call);
        calls.len() - 1
    }

    fn add_result(&mut self, result: ToolResult) {
        if let Some(call) = self.call_for_result(&result.call_id, &result.name) {
            set_result(call, Some(result.content), result.is_error);
        }
    }
}

/// Gives a call its result, and the status that follows from it.
pub(super) fn set_result(call: &mut Call, result: Option<Value>, is_error: bool) {
    call.result = result;
    if call.status == CallStatus::Invalid {
        // The agent could read arguments that we cannot, and ran the tool, so checks must see the call.
        if !is_error {
            call.effects = Some(1);
        }
    } else if is_error {
        call.status = CallStatus::Failed;
    } else {
        call.status = CallStatus::Ran;
    }
}

/// Where a turn stands if this reply is its last.
fn state_after(reply: &Reply) -> TurnState {
    match reply.stop {
        Stop::CutOff => TurnState::Failed(TurnFailure::cut_off()),
        Stop::Refused => TurnState::Failed(TurnFailure::new(TurnFailure::REFUSED, &reply.text)),
        _ if reply.calls.is_empty() => TurnState::Completed {
            answer: Answer::from_text(&reply.text).map(Answer::with_data_from_text),
        },
        _ => TurnState::Completed { answer: None },
    }
}
