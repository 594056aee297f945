//! Tells from a JSON object's keys what it is, if no source has recognised it.

use dryturn_messages::wire::{Object, Raw};

/// What an object is.
pub(super) enum Document<'a> {
    /// dryturn's run record: the object itself, or what it has under `run`.
    Record(Raw<'a>),
    /// An object with this list under `calls`.
    Calls(Raw<'a>),
    /// A request to a provider, perhaps with the response in the same object.
    Request,
    /// A provider's response, which may be one of many in a log.
    Response,
    /// A single message, or else nothing that is known.
    Message,
}

impl<'a> Document<'a> {
    /// Formats share keys, so the order of the tests matters.
    pub(super) fn of(object: &Object<'a>) -> Self {
        if object.has("role") {
            return Self::Message;
        }
        if let Some(run) = object.get("run")
            && Object::read(run).is_ok_and(|run| run.has("trajectory"))
        {
            return Self::Record(run);
        }
        if object.has("messages") {
            return Self::Request;
        }
        if object.get("trajectory").is_some_and(Raw::is_object) {
            return Self::Record(object.raw());
        }
        if let Some(calls) = object.get("calls") {
            return Self::Calls(calls);
        }
        // An object with a `type` and an `input` or `output` is a tool's call or result.
        let is_tool_item = object.has("type") && !object.has("choices");
        if is_tool_item {
            Self::Message
        } else if object.has("input") || object.get("request").is_some_and(Raw::is_object) {
            Self::Request
        } else if object.has("output") || object.has("choices") {
            Self::Response
        } else {
            Self::Message
        }
    }
}
