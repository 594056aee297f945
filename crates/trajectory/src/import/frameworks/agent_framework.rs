//! Microsoft Agent Framework's messages, which have `contents`. Python writes names in snake case,
//! and .NET in camel case.

use dryturn_messages::wire::{Object, Raw, result_content};
use serde::Deserialize;
use serde_json::{Value, json};

use super::conversation::{Conversation, Role};
use super::fields::{result_status, skip_unused, text, value};
use super::usage::usage;
use crate::import::builder::Builder;
use crate::import::items::Items;
use crate::import::source::Source;
use crate::{CallStatus, Record, TurnFailure};

pub(in crate::import) const MESSAGES: Source = Source::Messages { recognises, read };
pub(in crate::import) const RESPONSE: Source = Source::Document {
    recognises: is_response,
    read: read_response,
};
pub(in crate::import) const SESSION: Source = Source::Document {
    recognises: is_session,
    read: read_session,
};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    role: Value,
    contents: Vec<Raw<'a>>,
    #[serde(alias = "authorName")]
    author_name: Option<String>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Content<'a> {
    #[serde(rename = "type", alias = "$type")]
    kind: String,
    text: Option<Raw<'a>>,
    message: Option<Raw<'a>>,
    #[serde(alias = "callId", alias = "image_id", alias = "imageId")]
    call_id: Option<Raw<'a>>,
    #[serde(alias = "tool_name", alias = "toolName")]
    name: Option<String>,
    arguments: Option<Raw<'a>>,
    /// What a tool of the provider's was given.
    #[serde(alias = "commands", alias = "actions", alias = "queries")]
    inputs: Option<Raw<'a>>,
    #[serde(alias = "output", alias = "outputs", alias = "results")]
    result: Option<Raw<'a>>,
    items: Option<Raw<'a>>,
    exception: Option<Raw<'a>>,
    status: Option<String>,
    /// The call that an approval is about.
    #[serde(alias = "functionCall", alias = "toolCall")]
    function_call: Option<Raw<'a>>,
    approved: Option<bool>,
    additional_properties: Option<Raw<'a>>,
}

/// What a run of an agent returns.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Response<'a> {
    messages: Vec<Raw<'a>>,
    #[serde(alias = "finishReason")]
    finish_reason: Option<String>,
    #[serde(alias = "usage_details")]
    usage: Option<Raw<'a>>,
}

fn is_response(object: &Object<'_>) -> bool {
    let endings = ["finish_reason", "finishReason", "usage_details", "usage"];
    endings.iter().any(|key| object.has(key)) && object.objects("messages").iter().any(recognises)
}

fn read_response(raw: Raw<'_>) -> Result<Vec<Record>, String> {
    let response: Response<'_> = raw.read_whole()?;
    let mut conversation = Conversation::default();
    Items::new("message", response.messages)
        .each(|message| read_message(&mut conversation, message))?;
    skip_unused(&[response.usage])?;
    conversation.stop(response.finish_reason);
    conversation.usages.push(usage(response.usage));
    conversation.into_runs()
}

fn is_session(object: &Object<'_>) -> bool {
    object.has("stateBag")
        || (object.has("state")
            && object.has("session_id")
            && object.text("type").as_deref() == Some("session"))
}

/// A stored session has a run for each provider in its state that keeps messages.
fn read_session(raw: Raw<'_>) -> Result<Vec<Record>, String> {
    let session = Object::read(raw)?;
    let key = if session.has("stateBag") {
        "stateBag"
    } else {
        "state"
    };
    session.skip_except(&[key])?;
    let providers = Object::read(session.get(key).ok_or("it has no state")?)?;
    let mut runs = Vec::new();
    for (name, state) in providers.fields() {
        let in_provider = |why| format!("`{name}`: {why}");
        if Object::read(state).is_ok_and(|state| state.has("messages")) {
            runs.extend(read_response(state).map_err(in_provider)?);
        } else {
            state.skip().map_err(in_provider)?;
        }
    }
    if runs.is_empty() {
        return Err("the session holds no messages".to_owned());
    }
    Ok(runs)
}

fn recognises(message: &Object<'_>) -> bool {
    message.has("role") && message.get("contents").is_some_and(Raw::is_list)
}

fn read(messages: &Items<'_>, builder: &mut Builder) -> Result<(), String> {
    Conversation::read(messages, builder, read_message)
}

fn read_message(conversation: &mut Conversation, raw: Raw<'_>) -> Result<(), String> {
    let message: Message<'_> = raw.read_whole()?;
    // Early versions wrap the role in an object.
    let role = message.role.get("value").unwrap_or(&message.role);
    let role = Role::deserialize(role).map_err(|why| why.to_string())?;
    conversation.begin_message(role);
    conversation.agent = message.author_name.filter(|_| role == Role::Assistant);
    Items::new("content", message.contents).each(|content| read_content(conversation, content))
}

fn read_content(conversation: &mut Conversation, raw: Raw<'_>) -> Result<(), String> {
    let content: Content<'_> = raw.read_whole()?;
    skip_unused(&[content.additional_properties])?;
    let kind = snake_case(&content.kind);
    if kind == "text" {
        conversation.text(&text(content.text));
    } else if kind == "error" {
        let why = text(content.message);
        conversation.fail(TurnFailure::new(TurnFailure::MODEL_ERROR, why));
    } else if kind == "function_call" || kind.ends_with("tool_call") {
        // A call that waited for approval is written again when it runs.
        let earlier = conversation.find_call(&text(content.call_id));
        if !earlier.is_some_and(|call| call.was_reviewed && !call.has_result) {
            add_call(conversation, &content)?;
        }
    } else if kind == "function_result" || kind.ends_with("tool_result") {
        add_result(conversation, &content)?;
    } else if let Some(call) = content.function_call {
        add_approval(conversation, &call.read_whole()?, content.approved)?;
    } else {
        raw.skip()?;
    }
    Ok(())
}

fn add_call(conversation: &mut Conversation, call: &Content<'_>) -> Result<(), String> {
    let kind = snake_case(&call.kind);
    let implied_name = kind.strip_suffix("_tool_call");
    let name = call.name.as_deref().or(implied_name).unwrap_or_default();
    let given = if let Some(arguments) = call.arguments {
        arguments.arguments()
    } else if let Some(inputs) = call.inputs {
        json!({"input": inputs.value()}).into()
    } else {
        json!({}).into()
    };
    conversation.call(&text(call.call_id), name, given)
}

fn add_result(conversation: &mut Conversation, result: &Content<'_>) -> Result<(), String> {
    let id = text(result.call_id);
    let is_rejection = value(result.additional_properties)["_approval_rejection_result"] == true;
    let was_rejected = conversation
        .find_call(&id)
        .is_some_and(|call| call.status == Some(CallStatus::Rejected));
    // After a rejection, the framework itself answers the call.
    let status = if is_rejection || was_rejected {
        CallStatus::Rejected
    } else {
        result_status(result.exception.is_some() || result.status.as_deref() == Some("failed"))
    };
    let content = match result.result.or(result.exception) {
        Some(content) => content.value(),
        None => result_content(result.items),
    };
    conversation.result(&id, content, status)?;
    conversation.end_reply();
    Ok(())
}

/// Adds a request for approval, or the answer to one. Each repeats the call.
fn add_approval(
    conversation: &mut Conversation,
    call: &Content<'_>,
    approved: Option<bool>,
) -> Result<(), String> {
    let id = text(call.call_id);
    let earlier = conversation.find_call(&id);
    if !earlier.is_some_and(|earlier| approved.is_some() || !earlier.has_result) {
        add_call(conversation, call)?;
    }
    conversation.approval(&id, approved)
}

fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len());
    for letter in name.chars() {
        if letter.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
