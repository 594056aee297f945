//! Checks that an entry of a log has no call beyond those that were read.

use super::entry::Entry;
use super::{Origin, Reader};
use crate::wire::Raw;
use crate::{Message, ToolCall};

impl Reader {
    /// Interprets an entry, and checks that no call was left in what it did not understand.
    pub(super) fn add_entry(
        &mut self,
        entry: &Entry<'_>,
        raw: Option<Raw<'_>>,
    ) -> Result<(), String> {
        let since = self.messages.len();
        self.interpret(entry, raw, "", 0)?;
        let mut unread = std::mem::take(&mut self.unread);
        self.met_unknown_structure |= unread.has_unknown_structure;
        if self.origin == Origin::Log {
            // Frameworks keep the provider's form of a call or a result beside their own.
            for message in &self.messages[since..] {
                if let Message::Tool(result) = message {
                    unread.forget(&result.call_id);
                }
            }
            unread.allow_only(self.calls_since(since))?;
        }
        Ok(())
    }

    fn calls_since(&self, since: usize) -> impl Iterator<Item = &ToolCall> + Clone {
        self.messages[since..]
            .iter()
            .flat_map(|message| match message {
                Message::Assistant(reply) => reply.calls.as_slice(),
                _ => &[],
            })
    }

    /// Fails if a wrapper, or a message that is not the model's, lists a call that was not read.
    pub(super) fn refuse_listed_calls(
        &self,
        entry: &Entry<'_>,
        since: usize,
    ) -> Result<(), String> {
        for call in entry.listed_calls()? {
            if self.origin == Origin::Log && !self.calls_since(since).any(|read| *read == call) {
                return Err(format!(
                    "the call to `{}` is outside any message of the model",
                    call.name
                ));
            }
        }
        Ok(())
    }
}
