//! What the model's traffic shows.

use dryturn_messages::wire::Incoming;
use dryturn_messages::{Message, Reply};
use dryturn_trajectory::{Call, CallStatus, Seen, Step, TurnState};

use super::{Book, Entry};

impl Book {
    /// Takes the tools that the program offers, and the results that it reports for the last reply.
    pub(crate) fn note_request(&mut self, asked: &Incoming) {
        self.offered
            .extend(asked.tools.iter().map(|tool| tool.name.clone()));
        let since_reply = asked
            .history
            .messages()
            .iter()
            .rev()
            .take_while(|message| !matches!(message, Message::Assistant(_)));
        for message in since_reply {
            let Message::Tool(result) = message else {
                continue;
            };
            let answers = |entry: &&mut Entry| {
                entry.id.as_ref() == Some(&result.call_id) && entry.call.result.is_none()
            };
            let step = self.step;
            let of_step = self
                .entries
                .iter_mut()
                .filter(|entry| entry.call.step == step)
                .rfind(answers);
            if let Some(Entry {
                call,
                answered: false,
                ..
            }) = of_step.filter(|entry| entry.call.status == CallStatus::Pending)
            {
                call.status = if result.is_error {
                    CallStatus::Failed
                } else {
                    CallStatus::Ran
                };
                call.result = Some(result.content.clone());
            }
        }
    }

    /// A script's reply that was given before, to a retry or an earlier life, adds no calls. A real
    /// model's is always new, since it was paid for.
    pub(crate) fn note_reply(&mut self, position: usize, reply: &Reply) {
        let given = self
            .replies
            .iter()
            .position(|given| given.0 == position && given.1 == *reply);
        let given = given.filter(|_| reply.model.is_none());
        self.step = given.unwrap_or(self.replies.len());
        if given.is_some() {
            return;
        }
        self.replies.push((position, reply.clone()));
        let said = (!reply.text.is_empty()).then(|| Step {
            index: self.step,
            text: reply.text.clone(),
        });
        self.record
            .turns
            .last_mut()
            .into_iter()
            .for_each(|turn| turn.steps.extend(said.clone()));
        for call in &reply.calls {
            self.add(&call.name, call.arguments.clone(), Some(call.id.clone()));
        }
    }

    /// What can honestly be said of a call. Unless the tool endpoint or a pause has seen it, there
    /// is only the program's word for it, or not even that.
    pub(super) fn call(&self, entry: &Entry) -> Call {
        let call = entry.call.clone();
        let seen_waiting = self
            .turn()
            .is_some_and(|turn| turn.state == TurnState::Parked)
            && call.hold.is_some();
        let served = self.served(&call.name);
        if entry.answered || seen_waiting || call.status == CallStatus::Rejected {
            let only_said = served.is_none() && !entry.answered;
            return Call {
                seen: if only_said {
                    Some(Seen::InModelTraffic)
                } else {
                    call.seen
                },
                ..call
            };
        }
        let fits = call
            .arguments
            .object()
            .is_ok_and(|given| served.is_none_or(|tool| tool.check(given).is_ok()));
        let exists =
            served.is_some() || self.offered.is_empty() || self.offered.contains(&call.name);
        let status = match call.status {
            _ if (served.is_some() && !fits) || (!exists && call.status != CallStatus::Pending) => {
                return Call {
                    status: CallStatus::Invalid,
                    ..call
                };
            }
            CallStatus::Pending if served.is_some() => return call,
            CallStatus::Pending => CallStatus::InDoubt,
            // The program has a result that did not come from the tool that is served under this name.
            _ if served.is_some() => CallStatus::InDoubt,
            _ if !fits => CallStatus::InDoubt,
            reported => reported,
        };
        Call {
            status,
            effects: None,
            seen: Some(Seen::InModelTraffic),
            ..call
        }
    }
}
