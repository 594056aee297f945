//! What the model's traffic shows, and what it cannot.

use dryturn_messages::wire::Incoming;
use dryturn_messages::{Message, Reply, ToolResult};
use dryturn_trajectory::{Call, CallStatus, Seen, Step, TurnState};

use super::{Entry, Recorder};

impl Recorder {
    /// Takes the tools that the program offers, and the results that it reports for the last reply.
    pub(crate) fn note_request(&mut self, asked: &Incoming) {
        let offered = asked.tools.iter().map(|tool| tool.name.clone());
        self.offered.extend(offered);
        for message in asked.history.messages().iter().rev() {
            match message {
                Message::Assistant(_) => break,
                Message::Tool(result) => self.note_reported_result(result),
                _ => {}
            }
        }
    }

    /// Takes the program's word for the result of a call that the bridge has not seen.
    fn note_reported_result(&mut self, result: &ToolResult) {
        let entry = self.entries.iter_mut().rfind(|entry| {
            entry.call.step == self.step
                && entry.ids.contains(&result.call_id)
                && entry.call.result.is_none()
        });
        if let Some(entry) = entry
            && !entry.answered
            && entry.call.status == CallStatus::Pending
        {
            entry.call.status = if result.is_error {
                CallStatus::Failed
            } else {
                CallStatus::Ran
            };
            entry.call.result = Some(result.content.clone());
        }
    }

    /// A script's reply that was given before, to a retry or an earlier launch, adds no calls. A real
    /// model's is always new, since it was paid for.
    pub(crate) fn note_reply(&mut self, reply: &Reply) {
        let is_same = |given: &Reply| given.script_step == reply.script_step;
        if reply.script_step.is_some()
            && let Some(step) = self.replies.iter().position(is_same)
        {
            self.step = step;
            self.note_new_ids(reply);
            return;
        }
        self.step = self.replies.len();
        self.replies.push(reply.clone());
        if !reply.text.is_empty()
            && let Some(turn) = self.record.turns.last_mut()
        {
            turn.steps.push(Step {
                index: self.step,
                text: reply.text.clone(),
            });
        }
        for call in &reply.calls {
            let position = self.add(&call.name, call.arguments.clone());
            self.entries[position].ids.push(call.id.clone());
        }
    }

    /// The current step was given again as `reply`, which has the same calls under other ids.
    fn note_new_ids(&mut self, reply: &Reply) {
        let entries = self.entries.iter_mut();
        let asked = entries.filter(|entry| entry.call.step == self.step && !entry.ids.is_empty());
        for (entry, call) in asked.zip(&reply.calls) {
            entry.ids.push(call.id.clone());
        }
    }

    /// What can honestly be said of a call. Unless the tool endpoint or a pause has seen it, there
    /// is only the program's word for it, or not even that.
    pub(super) fn known_of(&self, entry: &Entry) -> Call {
        let mut call = entry.call.clone();
        if entry.answered {
            return call;
        }
        let served = self.agent.gate().tool(&call.name);
        let parked = self
            .turn()
            .is_some_and(|turn| turn.state == TurnState::Parked);
        let is_waiting = parked && call.hold.is_some();
        if is_waiting || call.status == CallStatus::Rejected {
            if served.is_none() {
                call.seen = Some(Seen::InModelTraffic);
            }
            return call;
        }

        let has_result = call.status != CallStatus::Pending;
        if let Some(tool) = served {
            if tool.validate(&call.arguments).is_err() {
                call.status = CallStatus::Invalid;
            } else if has_result {
                // That result did not come from the tool that is served under this name.
                call.status = CallStatus::InDoubt;
                mark_uncounted(&mut call);
            }
            return call;
        }

        let exists = self.offered.is_empty() || self.offered.contains(&call.name);
        if has_result && !exists {
            call.status = CallStatus::Invalid;
            return call;
        }
        if !has_result || call.arguments.object().is_err() {
            call.status = CallStatus::InDoubt;
        }
        mark_uncounted(&mut call);
        call
    }
}

/// Model traffic alone cannot show how often a tool acted.
fn mark_uncounted(call: &mut Call) {
    call.effects = None;
    call.seen = Some(Seen::InModelTraffic);
}
