//! Hands a conversation's entries to the builder.

use dryturn_messages::{Arguments, ToolCall, Usage};

use super::{Conversation, Entry};
use crate::import::builder::Builder;
use crate::{CallStatus, Record};

impl Conversation {
    /// The one run that it is.
    pub(in crate::import::frameworks) fn into_runs(self) -> Result<Vec<Record>, String> {
        let mut builder = Builder::default();
        self.add_to(&mut builder)?;
        if builder.is_empty() {
            return Err("it holds no messages".to_owned());
        }
        Ok(vec![builder.finish()])
    }

    pub(super) fn add_to(mut self, builder: &mut Builder) -> Result<(), String> {
        let mut statuses = Vec::new();
        let mut is_waiting = false;
        for entry in self.entries {
            match entry {
                Entry::System(text) => builder.system_message(&text),
                Entry::User(input) => {
                    is_waiting = false;
                    builder.user(input);
                }
                Entry::Reply {
                    said,
                    calls,
                    is_subagent,
                    agent,
                } => {
                    builder.agent(agent.as_deref());
                    let mut reply = *said;
                    is_waiting &= is_subagent;
                    for position in calls {
                        let logged = &mut self.calls[position];
                        if let Some(status) = logged.status {
                            is_waiting |= logged.was_reviewed && status == CallStatus::Pending;
                            statuses.push((builder.calls_mut().len() + reply.calls.len(), status));
                        }
                        let blank = ToolCall::new("", "", Arguments::NotCaptured);
                        reply.calls.push(std::mem::replace(&mut logged.call, blank));
                    }
                    if is_subagent {
                        builder.subagent_step(reply.calls);
                    } else {
                        builder.reply(reply);
                    }
                }
                Entry::Result(id, outcome, content) => builder.result(&id, "", outcome, content)?,
                Entry::Stop(reason) => builder.stop(&reason),
                Entry::Failure(failure) => builder.fail_turn(failure),
            }
        }
        for (position, status) in statuses {
            builder.calls_mut()[position].status = status;
        }
        if is_waiting {
            builder.park_turn();
        }
        if let Some(usage) = Usage::sum(self.usages) {
            builder.total_usage(usage);
        }
        Ok(())
    }
}
