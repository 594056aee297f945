//! The sources that have a reader of their own, and how each is recognised.

use dryturn_messages::wire::{Object, Raw};

use super::builder::Builder;
use super::items::Items;
use crate::Record;

/// The first source that recognises something reads it.
const SOURCES: &[Source] = &[
    // One to a line.
    super::adk_eval_set::SOURCE,
    super::adk_session::SESSION,
    super::adk_session::EVENTS,
    super::atif::SOURCE,
    super::otel::SOURCE,
    super::frameworks::agent_framework::MESSAGES,
    super::frameworks::agent_framework::RESPONSE,
    super::frameworks::agent_framework::SESSION,
    super::frameworks::bedrock::EXCHANGE,
    super::frameworks::bedrock::MESSAGES,
    super::frameworks::claude_code::SOURCE,
    super::frameworks::codex::exec::SOURCE,
    super::frameworks::codex::rollout::SOURCE,
    super::frameworks::llamaindex::MESSAGES,
    super::frameworks::pydantic_ai::MESSAGES,
    super::frameworks::rig::MESSAGES,
    super::frameworks::vercel::MESSAGES,
    super::gemini::REQUEST,
    super::gemini::MESSAGES,
];

type Recognises = fn(&Object<'_>) -> bool;
type ReadDocument = fn(Raw<'_>) -> Result<Vec<Record>, String>;
type ReadMessages = fn(&Items<'_>, &mut Builder) -> Result<(), String>;
type ReadRecords = fn(&Items<'_>) -> Result<Vec<Record>, String>;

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

pub(super) fn reader_of_document(object: &Object<'_>) -> Option<ReadDocument> {
    SOURCES.iter().find_map(|source| match *source {
        Source::Document { recognises, read } if recognises(object) => Some(read),
        _ => None,
    })
}

pub(super) fn reader_of_messages(items: &[Object<'_>]) -> Option<ReadMessages> {
    SOURCES.iter().find_map(|source| match *source {
        Source::Messages { recognises, read } if items.iter().any(recognises) => Some(read),
        _ => None,
    })
}

pub(super) fn reader_of_records(items: &[Object<'_>]) -> Option<ReadRecords> {
    SOURCES.iter().find_map(|source| match *source {
        Source::Records { recognises, read } if items.iter().any(recognises) => Some(read),
        _ => None,
    })
}
