//! The sessions of Google's Agent Development Kit, and lists of their events.

use std::collections::{HashMap, HashSet};

use dryturn_messages::wire::{GeminiReader, Object, Raw, read_usage};
use dryturn_messages::{Message, ToolCall, ToolResult, parse_json};

use super::adk_branches::Branches;
use super::builder::{Builder, Outcome};
use super::items::Items;
use super::source::Source;
use crate::{CallStatus, Record, TurnFailure};

pub(super) const SESSION: Source = Source::Document {
    recognises: |object| object.has("events") && either(object, "appName", "app_name").is_some(),
    read: read_session,
};

pub(super) const EVENTS: Source = Source::Messages {
    recognises: |item| {
        item.has("author") && either(item, "invocationId", "invocation_id").is_some()
    },
    read: read_events,
};

/// The call with which ADK asks a person to confirm another call.
pub(super) const CONFIRMATION: &str = "adk_request_confirmation";

/// The keys of an event that are read, or that hold the application's own data.
const EVENT_KEYS: [&str; 5] = [
    "content",
    "groundingMetadata",
    "grounding_metadata",
    "actions",
    "output",
];

/// A field by its two names. ADK's server writes the first, and its Python objects the second.
pub(super) fn either<'a>(object: &Object<'a>, camel: &str, snake: &str) -> Option<Raw<'a>> {
    object.get(camel).or_else(|| object.get(snake))
}

fn read_session(raw: Raw<'_>) -> Result<Vec<Record>, String> {
    let session = Object::read(raw)?;
    session.skip_except(&["events", "state"])?;
    let events = session.get("events").ok_or("it has no `events`")?;
    let mut builder = Builder::default();
    read_events(&Items::of_list("event", events)?, &mut builder)?;
    if builder.is_empty() {
        return Err("the session holds no messages".to_owned());
    }
    Ok(vec![builder.finish()])
}

pub(super) fn read_events(events: &Items<'_>, builder: &mut Builder) -> Result<(), String> {
    let mut reader = GeminiReader::default();
    // The pieces of streamed replies, by author, until an event has the whole reply.
    let mut pieces: Vec<(String, Vec<Message>)> = Vec::new();
    let mut branches = Branches::default();
    events.each(|raw| {
        let event = Object::read(raw)?;
        event.skip_except(&EVENT_KEYS)?;
        let author = event.text("author").unwrap_or_default();
        if event
            .get("partial")
            .is_some_and(|flag| flag.json() == "true")
        {
            let mut piece = GeminiReader::default();
            add_event(&mut piece, &event)?;
            pieces.push((author.into_owned(), piece.messages));
            return Ok(());
        }
        if event.has("content") {
            pieces.retain(|(speaker, _)| *speaker != author);
        }
        let since = reader.messages.len();
        add_event(&mut reader, &event)?;
        branches.add(&event, &reader.messages[since..]);
        Ok(())
    })?;
    let is_cut_off = !pieces.is_empty();
    for (_, messages) in pieces {
        reader.messages.extend(messages);
    }
    let first_call = builder.calls_mut().len();
    add_messages(reader.messages, builder)?;
    branches.note_unseen_results(&mut builder.calls_mut()[first_call..]);
    branches.name_agents(builder, first_call);
    if is_cut_off {
        builder.fail_turn(TurnFailure::cut_off());
    }
    Ok(())
}

fn add_event(reader: &mut GeminiReader, event: &Object<'_>) -> Result<(), String> {
    let since = reader.messages.len();
    if let Some(metadata) = either(event, "groundingMetadata", "grounding_metadata") {
        reader.grounding(&metadata.value());
    }
    if let Some(content) = event.get("content") {
        let is_users = event.text("author").is_some_and(|author| author == "user");
        reader.content(content, if is_users { "user" } else { "model" })?;
    }
    let usage = either(event, "usageMetadata", "usage_metadata");
    let usage = usage.and_then(|usage| read_usage(&usage.value()));
    let reason = either(event, "errorCode", "error_code")
        .or_else(|| either(event, "finishReason", "finish_reason"))
        .or_else(|| either(event, "errorMessage", "error_message"));
    reader.conclude(
        since,
        usage,
        &reason.map(Raw::text_or_json).unwrap_or_default(),
    );
    if event.get("interrupted").map(Raw::json) == Some("true") {
        reader.conclude(since, None, "interrupted");
    }
    reader.end_reply();
    Ok(())
}

fn add_messages(mut messages: Vec<Message>, builder: &mut Builder) -> Result<(), String> {
    let mut confirmations = Confirmations::take_from(&mut messages);
    let superseded = superseded_results(&messages);
    for (position, message) in messages.into_iter().enumerate() {
        match message {
            Message::Tool(result) if superseded.contains(&position) => {
                confirmations.note_resumed(&result.call_id);
            }
            Message::Tool(result) => confirmations.add_result(result, builder)?,
            other => builder.push(other)?,
        }
    }
    Ok(())
}

/// The positions of the results that a later one for the same call replaces. A call that runs
/// long, or waits to be confirmed, is first given a result that only says so.
fn superseded_results(messages: &[Message]) -> HashSet<usize> {
    let mut latest: HashMap<&str, usize> = HashMap::new();
    let mut superseded = HashSet::new();
    for (position, message) in messages.iter().enumerate() {
        match message {
            Message::Assistant(reply) => {
                for call in &reply.calls {
                    latest.remove(call.id.as_str());
                }
            }
            Message::Tool(result) if !result.call_id.is_empty() => {
                if let Some(earlier) = latest.insert(&result.call_id, position) {
                    superseded.insert(earlier);
                }
            }
            _ => {}
        }
    }
    superseded
}

/// What came of asking a person about a call.
enum Confirmation {
    Awaited,
    Given,
    Denied,
}

/// The confirmations that were asked for, by the id of the call to confirm.
struct Confirmations(HashMap<String, Confirmation>);

impl Confirmations {
    /// Takes ADK's requests for confirmation, and their answers, out of `messages`. A request
    /// stays if the call that it is about is not there.
    fn take_from(messages: &mut Vec<Message>) -> Self {
        let mut call_ids = HashSet::new();
        // The id of the call that each request is about, by the request's id.
        let mut requests = HashMap::new();
        let mut confirmations = HashMap::new();
        messages.retain_mut(|message| match message {
            Message::Assistant(reply) if !reply.calls.is_empty() => {
                reply.calls.retain(|call| match call_to_confirm(call) {
                    Some(id) if call_ids.contains(id) => {
                        requests.insert(call.id.clone(), id.to_owned());
                        confirmations.insert(id.to_owned(), Confirmation::Awaited);
                        false
                    }
                    _ => {
                        call_ids.insert(call.id.clone());
                        true
                    }
                });
                !reply.calls.is_empty() || !reply.text.is_empty()
            }
            Message::Tool(result) => match requests.get(&result.call_id) {
                Some(id) => {
                    confirmations.insert(id.clone(), answer_in(result));
                    false
                }
                None => true,
            },
            _ => true,
        });
        Self(confirmations)
    }

    /// Notes that a call has a second result. The events that a runner yields lack the person's
    /// answer, and without it the call may have started.
    fn note_resumed(&mut self, id: &str) {
        if let Some(confirmation @ Confirmation::Awaited) = self.0.get_mut(id) {
            *confirmation = Confirmation::Given;
        }
    }

    /// ADK gives an error as the result of a call that it holds back.
    fn add_result(&self, result: ToolResult, builder: &mut Builder) -> Result<(), String> {
        let id = &result.call_id;
        let outcome = match self.0.get(id) {
            _ if !result.is_error => Outcome::Completed,
            Some(Confirmation::Denied) => Outcome::Rejected,
            Some(Confirmation::Given) | None => Outcome::Failed,
            Some(Confirmation::Awaited) => {
                if let Some(call) = builder.call_for_result(id, &result.name) {
                    call.status = CallStatus::Pending;
                }
                return Ok(());
            }
        };
        builder.result(id, &result.name, outcome, result.content)
    }
}

fn call_to_confirm(call: &ToolCall) -> Option<&str> {
    if call.name != CONFIRMATION {
        return None;
    }
    call.arguments.object().ok()?["originalFunctionCall"]["id"].as_str()
}

/// ADK's web page wraps its answer in `response`, as JSON text.
fn answer_in(result: &ToolResult) -> Confirmation {
    let mut answer = result
        .content
        .get("response")
        .unwrap_or(&result.content)
        .clone();
    if let Some(text) = answer.as_str() {
        answer = parse_json(text).unwrap_or_default();
    }
    if answer["confirmed"] == true {
        Confirmation::Given
    } else {
        Confirmation::Denied
    }
}
