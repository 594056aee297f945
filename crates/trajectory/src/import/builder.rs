//! From messages to a run record.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use dryturn_messages::{Arguments, Message, Reply, Stop, ToolResult, Usage};

use crate::{Answer, Call, CallStatus, Record, Step, Turn, TurnFailure, TurnState};

/// What a result may say about its call.
#[derive(PartialEq, Eq, Hash)]
enum Clue {
    Id(String),
    Name(String),
    NoId,
    Nothing,
}

#[derive(Default)]
pub(super) struct Builder {
    record: Record,
    usages: Vec<Option<Usage>>,
    /// The provider's id of each call.
    ids: Vec<String>,
    /// The calls under each clue, nearest step first. Filled only once a result needs it.
    open: HashMap<Clue, BTreeSet<(Reverse<usize>, usize)>>,
    indexed: usize,
}

impl Builder {
    pub(super) fn of(messages: Vec<Message>) -> Record {
        let mut builder = Self::default();
        let calls = messages.iter().map(|message| match message {
            Message::Assistant(reply) => reply.calls.len(),
            _ => 0,
        });
        let calls = calls.sum();
        builder.ids.reserve_exact(calls);
        builder.record.trajectory.calls.reserve_exact(calls);
        builder.usages.reserve_exact(messages.len());
        messages
            .into_iter()
            .for_each(|message| builder.push(message));
        builder.finish()
    }

    pub(super) fn finish(mut self) -> Record {
        self.turn();
        self.record.trajectory.usage = Usage::sum(self.usages);
        self.record.shrink_to_fit();
        self.record
    }

    pub(super) fn push(&mut self, message: Message) {
        match message {
            Message::User(input) => self.record.turns.push(Turn {
                input,
                steps: Vec::new(),
                state: TurnState::Completed { answer: None },
            }),
            Message::Assistant(reply) => self.reply(reply),
            Message::Tool(result) => self.result(result),
        }
    }

    /// A log may begin after the user has spoken.
    fn turn(&mut self) -> &mut Turn {
        if self.record.turns.is_empty() {
            self.push(Message::User(String::new()));
        }
        let last = self.record.turns.len() - 1;
        &mut self.record.turns[last]
    }

    fn reply(&mut self, reply: Reply) {
        let step = self.usages.len();
        self.usages.push(reply.usage);
        let answer = || Answer::from_text(&reply.text).map(Answer::with_data_from_text);
        self.turn().state = match reply.stop {
            Stop::CutOff => TurnState::Failed(TurnFailure::cut_off()),
            Stop::Refused => TurnState::Failed(TurnFailure::new(TurnFailure::REFUSED, &reply.text)),
            _ => TurnState::Completed {
                answer: reply.calls.is_empty().then(answer).flatten(),
            },
        };
        if !reply.text.is_empty() {
            self.turn().steps.push(Step {
                index: step,
                text: reply.text,
            });
        }
        for call in reply.calls {
            self.call(call.id, Call::new(call.name, call.arguments));
        }
    }

    /// Adds a call to the last step.
    fn call(&mut self, id: String, call: Call) -> usize {
        self.turn();
        let (turn, step) = (
            self.record.turns.len() - 1,
            self.usages.len().saturating_sub(1),
        );
        self.record
            .trajectory
            .calls
            .push(Call { turn, step, ..call });
        self.ids.push(id);
        self.ids.len() - 1
    }

    fn result(&mut self, result: ToolResult) {
        if let Some(call) = self.open_call(&result.call_id, &result.name) {
            self.settle(call, Some(result.content), result.is_error);
        }
    }

    /// The call that a result with this id and name, either of which may be empty, belongs to.
    pub(super) fn open_call(&mut self, id: &str, name: &str) -> Option<usize> {
        self.take(&Clue::Id(id.to_owned()))
            .or_else(|| match (id, name) {
                ("", "") => self.take(&Clue::Nothing),
                (_, "") => self.take(&Clue::NoId),
                // A result with a name is evidence of a call, even where the log has lost that call.
                _ => self.take(&Clue::Name(name.to_owned())).or_else(|| {
                    Some(self.call(String::new(), Call::new(name, Arguments::NotCaptured)))
                }),
            })
    }

    /// The first open call under `clue` in the nearest step that has one.
    fn take(&mut self, clue: &Clue) -> Option<usize> {
        let calls = &self.record.trajectory.calls;
        for (position, call) in calls.iter().enumerate().skip(self.indexed) {
            let id = std::mem::take(&mut self.ids[position]);
            for clue in [
                if id.is_empty() {
                    Clue::NoId
                } else {
                    Clue::Id(id)
                },
                Clue::Name(call.name.clone()),
                Clue::Nothing,
            ] {
                self.open
                    .entry(clue)
                    .or_default()
                    .insert((Reverse(call.step), position));
            }
        }
        self.indexed = calls.len();
        let candidates = self.open.get_mut(clue)?;
        let is_open = |call: &Call| {
            call.result.is_none()
                && matches!(call.status, CallStatus::Unknown | CallStatus::Invalid)
        };
        std::iter::from_fn(|| candidates.pop_first())
            .map(|(_, position)| position)
            .find(|&position| is_open(&calls[position]))
    }

    pub(super) fn call_mut(&mut self, position: usize) -> &mut Call {
        &mut self.record.trajectory.calls[position]
    }

    pub(super) fn settle(
        &mut self,
        position: usize,
        result: Option<serde_json::Value>,
        is_error: bool,
    ) {
        let call = self.call_mut(position);
        call.result = result;
        match (call.status, is_error) {
            // Some reader took these arguments and ran the tool, so the call must stay in sight.
            (CallStatus::Invalid, false) => call.effects = Some(1),
            (CallStatus::Invalid, true) => {}
            (_, false) => call.status = CallStatus::Ran,
            (_, true) => call.status = CallStatus::Failed,
        }
    }
}
