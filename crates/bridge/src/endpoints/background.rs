//! Requests to the model that are no part of the conversation.

use dryturn_messages::Message;
use dryturn_messages::wire::Incoming;
use serde::Deserialize;

/// A fixed reply to requests that are no part of the conversation, such as those for a title.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Background {
    /// Text in the request's system prompt or last message.
    pub when: String,
    /// What the model says to it.
    pub reply: String,
}

impl Background {
    pub(super) fn fits(&self, asked: &Incoming) -> bool {
        let last = asked.history.messages().last();
        asked.instructions.contains(&self.when)
            || matches!(last, Some(Message::User(text)) if text.contains(&self.when))
    }
}
