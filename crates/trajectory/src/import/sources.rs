//! The sources that have a reader of their own, and how each is recognised.

use dryturn_messages::wire::Object;

use super::source::{ReadDocument, ReadMessages, ReadRecords, Source};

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
