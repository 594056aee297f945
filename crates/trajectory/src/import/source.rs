//! What the reader of a log format provides.

use dryturn_messages::wire::{Object, Raw};

use super::builder::Builder;
use super::items::Items;
use crate::Record;

type Recognises = fn(&Object<'_>) -> bool;
pub(super) type ReadDocument = fn(Raw<'_>) -> Result<Vec<Record>, String>;
pub(super) type ReadMessages = fn(&Items<'_>, &mut Builder) -> Result<(), String>;
pub(super) type ReadRecords = fn(&Items<'_>) -> Result<Vec<Record>, String>;

/// A format. One that is made of items gets all the items of a list or a file if it recognises any.
pub(super) enum Source {
    /// One object holds whole runs.
    Document {
        recognises: Recognises,
        read: ReadDocument,
    },
    /// Items are the messages of one conversation, which may lie inside a request.
    Messages {
        recognises: Recognises,
        read: ReadMessages,
    },
    /// Items such as spans or a log's lines make runs between them.
    Records {
        recognises: Recognises,
        read: ReadRecords,
    },
}
