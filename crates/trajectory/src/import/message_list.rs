//! A list of messages, as OpenAI, Anthropic or LangChain write them.
//!
//! These differ only inside a message, and one list may mix them. `dryturn-messages` reads them all.

use dryturn_messages::Message;
use dryturn_messages::wire::{Raw, Reader};

use super::builder::Builder;
use crate::Record;

/// Reads the commonest transcript, one list of plain messages, in a single pass. `None` means that
/// the text must be read the general way.
pub(super) fn read_plain(text: &str) -> Option<Record> {
    let messages = Reader::of_plain_list(text)?;
    record(messages).ok()
}

/// The messages of a list, without the system's. It fails if an item is no message.
pub(super) fn read_messages(items: &[Raw<'_>]) -> Result<Vec<Message>, String> {
    let mut reader = Reader::default();
    reader.entries(items)?;
    Ok(reader.messages)
}

/// The run that a list's messages make.
pub(super) fn record(messages: Vec<Message>) -> Result<Record, String> {
    if messages.is_empty() {
        return Err("it has only system messages".to_owned());
    }
    Ok(Builder::record_of(messages))
}
