//! A conversation that later entries of a log can still amend.
//!
//! Frameworks go back to what they wrote: a reply goes on after a result, or a call turns out to
//! have been denied. So the entries are gathered here, and reach the `Builder` at the end.

mod finish;

use std::collections::HashMap;

use dryturn_messages::wire::Raw;
use dryturn_messages::{Arguments, Message, Reply, Stop, ToolCall, Usage};
use serde::Deserialize;
use serde_json::Value;

use super::fields::result_status;
use crate::import::builder::{Builder, Outcome};
use crate::import::items::Items;
use crate::{CallStatus, TurnFailure};

/// Who a message is from.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Role {
    User,
    #[default]
    #[serde(alias = "model", alias = "chatbot")]
    Assistant,
    #[serde(alias = "function")]
    Tool,
    #[serde(alias = "developer")]
    System,
    /// The application's own, which no model is shown.
    Data,
}

/// Where a reply is among the entries.
pub(super) type ReplyPosition = usize;

enum Entry {
    System(String),
    User(String),
    Reply {
        /// What it says. Its calls are not in here.
        said: Box<Reply>,
        /// Positions in `Conversation::calls`.
        calls: Vec<usize>,
        is_subagent: bool,
        agent: Option<String>,
    },
    Result(String, Outcome, Value),
    Stop(String),
    Failure(TurnFailure),
}

/// A call, and what is known of it so far.
pub(super) struct LoggedCall {
    pub(super) call: ToolCall,
    /// What the log says became of it, where that is not just what its result shows.
    pub(super) status: Option<CallStatus>,
    pub(super) has_result: bool,
    /// The log asked a person to approve it.
    pub(super) was_reviewed: bool,
}

#[derive(Default)]
pub(super) struct Conversation {
    entries: Vec<Entry>,
    calls: Vec<LoggedCall>,
    /// The position in `calls` of the last call with each id.
    call_positions: HashMap<String, usize>,
    /// The id of the call that each request for approval is about.
    pub(super) approvals: HashMap<String, String>,
    /// The parts of what the run spent.
    pub(super) usages: Vec<Option<Usage>>,
    /// While this is set, what is added is a sub-agent's: its calls count, but not how it ends.
    pub(super) is_subagent: bool,
    /// The name of the agent whose replies are added now, if the log gives it.
    pub(super) agent: Option<String>,
    /// What [`instructions`](Self::instructions) was last given.
    last_instructions: String,
    role: Role,
    /// The reply or the user's message that text and calls are added to.
    open_entry: Option<usize>,
}

impl Conversation {
    /// Reads a list of messages into `builder`.
    pub(super) fn read(
        messages: &Items<'_>,
        builder: &mut Builder,
        read_message: fn(&mut Self, Raw<'_>) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut conversation = Self::default();
        messages.each(|message| read_message(&mut conversation, message))?;
        conversation.add_to(builder)
    }

    pub(super) fn begin_message(&mut self, role: Role) {
        self.role = role;
        self.open_entry = None;
    }

    /// Ends the reply, so that more text or calls make a new step.
    pub(super) fn end_reply(&mut self) {
        self.open_entry = None;
    }

    pub(super) fn resume_reply(&mut self, reply: ReplyPosition) {
        self.open_entry = Some(reply);
    }

    /// The open reply. One is begun if there is none.
    pub(super) fn reply(&mut self) -> ReplyPosition {
        if let Some(open) = self.open_entry
            && matches!(self.entries[open], Entry::Reply { .. })
        {
            return open;
        }
        self.entries.push(Entry::Reply {
            said: Box::default(),
            calls: Vec::new(),
            is_subagent: self.is_subagent,
            agent: self.agent.clone(),
        });
        *self.open_entry.insert(self.entries.len() - 1)
    }

    /// Begins a turn.
    pub(super) fn user(&mut self, input: String) {
        self.open_entry = Some(self.entries.len());
        self.entries.push(Entry::User(input));
    }

    /// Adds to the system prompt.
    pub(super) fn system_message(&mut self, text: String) {
        self.entries.push(Entry::System(text));
    }

    /// Adds a part of the system prompt that the log repeats with each request, if it is new.
    pub(super) fn instructions(&mut self, text: String) {
        if text != self.last_instructions {
            self.last_instructions.clone_from(&text);
            self.system_message(text);
        }
    }

    /// Adds text to the message, unless it is a tool's.
    pub(super) fn text(&mut self, more: &str) {
        if more.is_empty() {
            return;
        }
        let position = match (self.role, self.open_entry) {
            (Role::Tool | Role::Data, _) => return,
            (Role::System, _) => return self.system_message(more.to_owned()),
            (Role::User, None) => return self.user(more.to_owned()),
            (Role::User, Some(open)) => open,
            (Role::Assistant, _) => self.reply(),
        };
        match &mut self.entries[position] {
            Entry::Reply { said, .. } => said.text.push_str(more),
            Entry::User(text) => text.extend(["\n", more]),
            _ => {}
        }
    }

    pub(super) fn call(
        &mut self,
        id: &str,
        name: &str,
        arguments: Arguments,
    ) -> Result<(), String> {
        if name.is_empty() {
            return Err("a tool call has no name".to_owned());
        }
        let reply = self.reply();
        let position = self.calls.len();
        if let Entry::Reply { calls, .. } = &mut self.entries[reply] {
            calls.push(position);
        }
        self.call_positions.insert(id.to_owned(), position);
        self.calls.push(LoggedCall {
            call: ToolCall::new(id, name, arguments),
            status: None,
            has_result: false,
            was_reviewed: false,
        });
        Ok(())
    }

    /// The last call with this id.
    pub(super) fn find_call(&mut self, id: &str) -> Option<&mut LoggedCall> {
        let position = *self.call_positions.get(id)?;
        self.calls.get_mut(position)
    }

    /// The last call with this id, which the log speaks of as if it had made it.
    pub(super) fn known_call(&mut self, id: &str) -> Result<&mut LoggedCall, String> {
        self.find_call(id)
            .ok_or_else(|| format!("it pairs with no call: none before it has the id `{id}`"))
    }

    /// Adds a result. The reply stays open.
    pub(super) fn result(
        &mut self,
        id: &str,
        content: Value,
        status: CallStatus,
    ) -> Result<(), String> {
        let outcome = match status {
            CallStatus::Ran => Outcome::Completed,
            CallStatus::Rejected => Outcome::Rejected,
            _ => Outcome::Failed,
        };
        // Without an id, the builder finds the call by its place.
        if !id.is_empty() {
            let call = self.known_call(id)?;
            call.has_result = true;
            call.status = match status {
                CallStatus::Ran | CallStatus::Failed | CallStatus::Rejected => None,
                other => Some(other),
            };
        }
        self.entries
            .push(Entry::Result(id.to_owned(), outcome, content));
        Ok(())
    }

    /// Notes that a call waits for approval (`None`), or how that was decided.
    pub(super) fn approval(&mut self, id: &str, approved: Option<bool>) -> Result<(), String> {
        let call = self.known_call(id)?;
        call.was_reviewed = true;
        if !call.has_result {
            call.status = match approved {
                None => Some(CallStatus::Pending),
                Some(false) => Some(CallStatus::Rejected),
                Some(true) => None,
            };
        }
        Ok(())
    }

    /// Adds a message in a provider's format. A reply continues the open one.
    pub(super) fn add(&mut self, message: Message) -> Result<(), String> {
        match message {
            Message::User(input) => self.user(input),
            Message::Assistant(reply) => {
                let position = self.reply();
                if let Entry::Reply { said, .. } = &mut self.entries[position] {
                    said.text += &reply.text;
                    said.commentary += &reply.commentary;
                    if reply.stop != Stop::Finished {
                        said.stop = reply.stop;
                    }
                }
                for call in reply.calls {
                    self.call(&call.id, &call.name, call.arguments)?;
                }
            }
            Message::Tool(result) => {
                self.result(
                    &result.call_id,
                    result.content,
                    result_status(result.is_error),
                )?;
                self.end_reply();
            }
        }
        Ok(())
    }

    /// Notes why the last reply ended, as its provider names the reason.
    pub(super) fn stop(&mut self, reason: Option<String>) {
        if let Some(reason) = reason
            && !self.is_subagent
        {
            self.entries.push(Entry::Stop(reason));
        }
    }

    /// Fails the turn, unless another reply follows.
    pub(super) fn fail(&mut self, failure: TurnFailure) {
        if !self.is_subagent {
            self.entries.push(Entry::Failure(failure));
        }
    }

    pub(super) fn interrupt(&mut self) {
        self.fail(TurnFailure::new(
            TurnFailure::CANCELED,
            "it was interrupted",
        ));
    }

    /// Fails a turn whose end the log should show, and does not.
    pub(super) fn end_abruptly(&mut self) {
        if !matches!(self.entries.last(), Some(Entry::Failure(_))) {
            let why = "the log stops before the turn's end";
            self.fail(TurnFailure::new(TurnFailure::CUT_OFF, why));
        }
    }
}
