//! The steps of reading a response that are the same for every API.

use std::collections::HashMap;

use serde_json::Value;

use super::format::NewId;
use super::values::type_of;
use super::{Api, Raw, Reader, WireError, read_usage};
use crate::{Billing, Message, Reply, Stop, too_deep};

/// Stop reasons and statuses of a response that failed or is not finished yet.
const NOT_A_REPLY: [&str; 6] = [
    "error",
    "failed",
    "cancelled",
    "queued",
    "in_progress",
    "insufficient_system_resource",
];

pub(super) fn read(api: Api, json: &str) -> Result<Reply, WireError> {
    let format = api.format();
    let body: Value = serde_json::from_str(json).map_err(WireError::unreadable)?;
    if let Some(error) = WireError::reported(&body) {
        return Err(error);
    }
    let Some(summary) = format.read_summary(&body) else {
        return Err(WireError::unreadable("it holds no message"));
    };
    if too_deep(&body) {
        return Err(WireError::unreadable("it nests too deeply"));
    }
    let stop_reason = summary.stop_reason.as_str().unwrap_or_default();
    if NOT_A_REPLY.contains(&stop_reason) {
        return Err(WireError::unreadable(format!(
            "its status is `{stop_reason}`"
        )));
    }

    // Read from the text and not from `body`, in which a repeated key has already been lost.
    let mut reader = Reader::of_replies();
    format
        .read_output(json, &mut reader)
        .map_err(WireError::unreadable)?;
    // An empty reply carries the stop reason even if the response had no message.
    reader.messages.push(Message::Assistant(Reply::default()));
    reader.conclude(0, None, stop_reason);

    let mut reply = join(reader.messages);
    reply.usage = read_usage(summary.usage);
    let billing = Billing::read(&body, &reply.hosted_calls);
    if billing != Billing::default() {
        reply.billing = Some(Box::new(billing));
    }
    reply.model = summary.model.as_str().map(str::to_owned);
    let new_ids = give_missing_ids(&mut reply);
    if is_worth_echoing(&reply) {
        reply.native = format.echo(body, &new_ids).map(|echo| (api, echo));
    }
    Ok(reply)
}

/// One field of the object in `json`, as it was written.
pub(super) fn raw_field<'a>(json: &'a str, key: &str) -> Result<Raw<'a>, String> {
    let mut fields: HashMap<String, Raw<'a>> =
        serde_json::from_str(json).map_err(|cause| cause.to_string())?;
    fields
        .remove(key)
        .ok_or_else(|| format!("it has no `{key}`"))
}

/// One response is one reply, however many items it came in.
fn join(messages: Vec<Message>) -> Reply {
    let mut whole = Reply::default();
    for message in messages {
        let Message::Assistant(part) = message else {
            continue;
        };
        add_line(&mut whole.text, &part.text);
        add_line(&mut whole.commentary, &part.commentary);
        whole.calls.extend(part.calls);
        whole.hosted_calls.extend(part.hosted_calls);
        if whole.stop == Stop::Finished {
            whole.stop = part.stop;
        }
    }
    whole
}

fn add_line(text: &mut String, line: &str) {
    if !text.is_empty() && !line.is_empty() {
        text.push('\n');
    }
    *text += line;
}

/// Fails if any of `parts` has a type that is not known. It could be a call that no check would see.
pub(super) fn refuse_unknown_types(
    parts: &[Value],
    is_known: impl Fn(&str) -> bool,
) -> Result<(), String> {
    match parts.iter().map(type_of).find(|kind| !is_known(kind)) {
        Some(kind) => Err(format!("`{kind}` is not a known type of output")),
        None => Ok(()),
    }
}

fn give_missing_ids(reply: &mut Reply) -> Vec<NewId> {
    let mut new_ids = Vec::new();
    for (position, call) in reply.calls.iter_mut().enumerate() {
        if call.id.is_empty() {
            call.id = format!("call_{position}");
            new_ids.push(NewId {
                position,
                id: call.id.clone(),
            });
        }
    }
    new_ids
}

fn is_worth_echoing(reply: &Reply) -> bool {
    let is_answer = reply.stop == Stop::Finished && !reply.said().trim().is_empty();
    is_answer || !reply.calls.is_empty() || !reply.hosted_calls.is_empty()
}
