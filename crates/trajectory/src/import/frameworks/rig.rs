//! rig's chat history. Older versions give an assistant's parts no `type`, and ids as plain text.

use std::borrow::Cow;

use dryturn_messages::wire::{Object, Raw, Reader, result_content};
use serde::Deserialize;
use serde_json::Value;

use super::conversation::{Conversation, Role};
use super::fields::{arguments, result_status, skip_beside, skip_unused, text};
use crate::TurnFailure;
use crate::import::builder::Builder;
use crate::import::items::Items;
use crate::import::source::Source;

pub(in crate::import) const MESSAGES: Source = Source::Messages { recognises, read };

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    role: Role,
    content: Raw<'a>,
    stop: Option<Value>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    r#type: Option<String>,
    text: Option<Raw<'a>>,
    #[serde(alias = "call")]
    id: Option<Raw<'a>>,
    function: Option<Raw<'a>>,
    content: Option<Raw<'a>>,
    #[serde(default)]
    is_error: bool,
    /// What the provider sent, where rig has no part for it.
    item: Option<Raw<'a>>,
    /// The same part in the provider's own format.
    #[serde(rename = "native")]
    _native: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Function<'a> {
    name: String,
    arguments: Option<Raw<'a>>,
    /// The model's text, where rig could not parse it.
    invalid_arguments: Option<Raw<'a>>,
}

fn recognises(message: &Object<'_>) -> bool {
    let is_rigs = |part: &Object<'_>| match part.text("type") {
        Some(kind) => kind == "toolcall" || kind == "toolresult",
        None => part.has("function") && part.has("id"),
    };
    let is_reply = message.has("role") && message.has("stop") && message.has("content");
    is_reply || message.objects("content").iter().any(is_rigs)
}

fn read(messages: &Items<'_>, builder: &mut Builder) -> Result<(), String> {
    Conversation::read(messages, builder, read_message)
}

fn read_message(conversation: &mut Conversation, raw: Raw<'_>) -> Result<(), String> {
    let message: Message<'_> = raw.read_whole()?;
    conversation.begin_message(message.role);
    if let Some(text) = message.content.text() {
        conversation.text(&text);
        return Ok(());
    }
    let parts: Vec<_> = message.content.read()?;
    Items::new("part", parts).each(|part| read_part(conversation, part))?;
    match message.stop {
        None => {}
        Some(Value::String(reason)) => conversation.stop(Some(reason)),
        Some(stop) => conversation.fail(match stop["aborted"].as_str() {
            Some(why) => TurnFailure::new(TurnFailure::CANCELED, why),
            None => TurnFailure::new(TurnFailure::MODEL_ERROR, stop.to_string()),
        }),
    }
    Ok(())
}

fn read_part(conversation: &mut Conversation, raw: Raw<'_>) -> Result<(), String> {
    let part: Part<'_> = raw.read_whole()?;
    if let Some(function) = part.function {
        let function: Function<'_> = function.read_whole()?;
        let given = arguments(function.invalid_arguments.or(function.arguments));
        skip_unused(&[part.content, part.item])?;
        return conversation.call(&call_id(part.id)?, &function.name, given);
    }
    match part.r#type.as_deref() {
        Some("toolresult") => {
            skip_beside(part.content, &["text", "value"])?;
            let content = content_of(part.content);
            conversation.result(&call_id(part.id)?, content, result_status(part.is_error))?;
        }
        Some("text") | None if part.text.is_some() => {
            skip_unused(&[part.content, part.item])?;
            conversation.text(&text(part.text));
        }
        Some("opaque") if let Some(item) = part.item => add_providers_part(conversation, item)?,
        _ => raw.skip()?,
    }
    Ok(())
}

/// An id is text, or text under a key that says who made it up.
fn call_id(id: Option<Raw<'_>>) -> Result<Cow<'_, str>, String> {
    match id {
        Some(id) if id.is_object() => {
            id.skip()?;
            let by_maker = Object::read(id)?;
            Ok(text(by_maker.get("provider").or(by_maker.get("local"))))
        }
        plain => Ok(text(plain)),
    }
}

/// Adds a part in the provider's format, such as a call that the provider ran itself.
fn add_providers_part(conversation: &mut Conversation, part: Raw<'_>) -> Result<(), String> {
    let message = format!(r#"{{"role":"assistant","content":[{}]}}"#, part.json());
    let message: Raw<'_> = serde_json::from_str(&message).map_err(|why| why.to_string())?;
    let mut reader = Reader::default();
    reader.entry(message)?;
    reader
        .messages
        .into_iter()
        .try_for_each(|message| conversation.add(message))
}

/// A result that is one part of JSON is that JSON.
fn content_of(parts: Option<Raw<'_>>) -> Value {
    let content = result_content(parts);
    match content.as_array().map(Vec::as_slice) {
        Some([part]) if part["type"] == "json" => part["value"].clone(),
        _ => content,
    }
}
