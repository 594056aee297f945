//! A list of messages in any format.
//!
//! OpenAI's, Anthropic's and LangChain's differ only inside a message, and one list may mix them.
//! `dryturn-messages` reads them all. Each other format is a source.

use dryturn_messages::wire::Reader;

use super::builder::Builder;
use super::items::Items;
use super::sources;
use crate::Record;

/// Reads the commonest transcript, one list of plain messages, in a single pass. `None` means that
/// the text must be read the general way.
pub(super) fn read_plain(text: &str) -> Option<Record> {
    let reader = Reader::of_plain_list(text)?;
    if reader.messages.is_empty() {
        return None;
    }
    Builder::record_of(reader).ok()
}

/// The run that these messages make.
pub(super) fn read(items: &Items<'_>) -> Result<Record, String> {
    let mut builder = Builder::default();
    add(items, &mut builder)?;
    if builder.is_empty() {
        return Err("it has only system messages".to_owned());
    }
    Ok(builder.finish())
}

/// Adds messages. It fails if an item is no message.
pub(super) fn add(items: &Items<'_>, builder: &mut Builder) -> Result<(), String> {
    let mut reader = Reader::default();
    reader.messages.reserve(items.all().len());
    let outcome = items.each(|item| reader.entry(item));
    let is_common = outcome.is_ok() && reader.met_only_common_shapes();
    if !is_common && let Some(read) = sources::reader_of_messages(&items.objects()) {
        return read(items, builder);
    }
    outcome?;
    builder.push_read(reader)
}
