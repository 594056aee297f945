//! Responses of `generateContent`.

use serde_json::{Value, json};

use super::request::{native_content, reply_parts};
use super::{GeminiReader, usage};
use crate::wire::format::Summary;
use crate::wire::values::{take, without_nulls};
use crate::wire::{Incoming, Reader};
use crate::{Message, Reply, Stop};

/// The finish reasons of a reply that Google withheld.
const BLOCKED: [&str; 11] = [
    "SAFETY",
    "RECITATION",
    "LANGUAGE",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "IMAGE_SAFETY",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_RECITATION",
    "MODEL_ARMOR",
    "ESCALATION",
];

/// Only `STOP` ends a whole reply. After a malformed or unexpected call, or for a reason that is
/// not known, nothing in the reply can be trusted.
pub(super) fn stop_named(finish_reason: &str) -> Stop {
    match &*finish_reason.to_ascii_uppercase() {
        "STOP" => Stop::Finished,
        reason if BLOCKED.contains(&reason) => Stop::Refused,
        _ => Stop::CutOff,
    }
}

pub(super) fn write(request: &Incoming, reply: &Reply) -> Value {
    let content = native_content(reply).unwrap_or_else(|| {
        let mut parts = reply_parts(reply);
        if parts.is_empty() {
            parts.push(json!({"text": ""}));
        }
        json!({"role": "model", "parts": parts})
    });
    let finish_reason = match reply.stop {
        Stop::CutOff => "MAX_TOKENS",
        Stop::Refused => "SAFETY",
        Stop::Finished | Stop::EndOfScript => "STOP",
    };
    let mut identity = request.identify(json!({}), reply);
    without_nulls(json!({
        "candidates": [{"content": content, "finishReason": finish_reason, "index": 0}],
        "usageMetadata": usage::write(reply.usage.unwrap_or_default()),
        "modelVersion": identity["model"].take(),
        "responseId": identity["id"].take(),
    }))
}

pub(super) fn is_blocked_prompt(body: &Value) -> bool {
    body["promptFeedback"]["blockReason"].is_string()
}

pub(super) fn read_summary(body: &Value) -> Option<Summary<'_>> {
    let candidate = &body["candidates"][0];
    let has_reply = candidate["content"].is_object() || candidate["finishReason"].is_string();
    if !has_reply && !is_blocked_prompt(body) {
        return None;
    }
    Some(Summary {
        stop_reason: &candidate["finishReason"],
        usage: &body["usageMetadata"],
        model: &body["modelVersion"],
    })
}

pub(super) fn read_output(json: &str, reader: &mut Reader) -> Result<(), String> {
    let response = serde_json::from_str(json).map_err(|cause| cause.to_string())?;
    let mut own = GeminiReader::without_hosted_calls();
    own.response(response)?;
    let is_reply = |message: &Message| matches!(message, Message::Assistant(_));
    reader
        .messages
        .extend(own.messages.into_iter().filter(is_reply));
    Ok(())
}

pub(super) fn echo(mut body: Value) -> Option<Vec<Value>> {
    let mut parts = take(&mut body, "/candidates/0/content/parts");
    // An empty part is refused, unless it carries a signature.
    let empty = json!({"text": ""});
    parts.as_array_mut()?.retain(|part| *part != empty);
    Some(vec![json!({"role": "model", "parts": parts})])
}
