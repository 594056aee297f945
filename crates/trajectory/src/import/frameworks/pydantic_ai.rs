//! Pydantic AI's message history: requests and responses, whose parts have a `part_kind`.

use dryturn_messages::wire::{Object, Raw};
use serde::Deserialize;
use serde_json::Value;

use super::conversation::{Conversation, Role};
use super::fields::{arguments, skip_unused, text, value};
use super::usage::usage;
use crate::import::builder::Builder;
use crate::import::items::Items;
use crate::import::source::Source;
use crate::{CallStatus, TurnFailure};

/// The fixed result of the output tool's call that gave the run its answer.
const FINAL_RESULT: &str = "Final result processed.";
/// The fixed result of a call that was left out because the run had its answer.
const NOT_EXECUTED: &str = "Tool not executed - a final result was already processed.";

pub(in crate::import) const MESSAGES: Source = Source::Messages { recognises, read };

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    kind: Option<String>,
    parts: Vec<Raw<'a>>,
    usage: Option<Raw<'a>>,
    finish_reason: Option<String>,
    state: Option<String>,
    instructions: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Part<'a> {
    part_kind: String,
    content: Option<Raw<'a>>,
    tool_name: Option<String>,
    tool_call_id: Option<Raw<'a>>,
    args: Option<Raw<'a>>,
    outcome: Option<String>,
    retry: Option<Value>,
}

fn recognises(message: &Object<'_>) -> bool {
    message
        .objects("parts")
        .iter()
        .any(|part| part.has("part_kind"))
}

fn read(messages: &Items<'_>, builder: &mut Builder) -> Result<(), String> {
    Conversation::read(messages, builder, read_message)
}

fn read_message(conversation: &mut Conversation, raw: Raw<'_>) -> Result<(), String> {
    let message: Message<'_> = raw.read_whole()?;
    conversation.begin_message(Role::Assistant);
    Items::new("part", message.parts).each(|part| read_part(conversation, part))?;
    if let Some(instructions) = message.instructions.and_then(Raw::text) {
        conversation.instructions(instructions.into_owned());
    }
    skip_unused(&[message.usage, message.instructions])?;
    if message.kind.as_deref() != Some("request") {
        conversation.usages.push(usage(message.usage));
    }
    conversation.stop(message.finish_reason);
    match message.state.as_deref() {
        None | Some("complete") => {}
        Some("interrupted") => conversation.interrupt(),
        Some(_) => conversation.fail(TurnFailure::cut_off()),
    }
    Ok(())
}

fn read_part(conversation: &mut Conversation, raw: Raw<'_>) -> Result<(), String> {
    let part: Part<'_> = raw.read_whole()?;
    let id = text(part.tool_call_id);
    match part.part_kind.as_str() {
        "system-prompt" => {
            raw.skip()?;
            conversation.system_message(text(part.content).to_string());
        }
        "user-prompt" => conversation.user(prompt(value(part.content))),
        "text" => conversation.text(&text(part.content)),
        "tool-call" | "builtin-tool-call" => {
            let given = match part.args {
                Some(_) => arguments(part.args),
                None => serde_json::json!({}).into(),
            };
            conversation.call(&id, &part.tool_name.unwrap_or_default(), given)?;
        }
        "tool-return" | "builtin-tool-return" => read_return(conversation, &part)?,
        "retry-prompt" if part.tool_name.is_some() => {
            conversation.result(&id, value(part.content), CallStatus::Failed)?;
        }
        // The last reply was not accepted. A later one may still complete the turn.
        "retry-prompt" | "retry-feedback" => {
            let why = text(part.content);
            conversation.fail(TurnFailure::new(TurnFailure::INVALID_ANSWER, why));
        }
        "tool-availability-delta" => {}
        _ => raw.skip()?,
    }
    Ok(())
}

fn read_return(conversation: &mut Conversation, part: &Part<'_>) -> Result<(), String> {
    let id = text(part.tool_call_id);
    let content = value(part.content);
    let retry_cause = part
        .retry
        .as_ref()
        .and_then(|retry| retry["cause"].as_str());
    let status = match part.outcome.as_deref().unwrap_or("success") {
        _ if content == NOT_EXECUTED => CallStatus::Pending,
        "success" => CallStatus::Ran,
        "denied" => CallStatus::Rejected,
        "interrupted" | "skipped" => CallStatus::InDoubt,
        // A validation error may come from inside the tool, so only these show that it never began.
        _ if matches!(retry_cause, Some("unknown_tool" | "unavailable_tool")) => {
            CallStatus::Invalid
        }
        _ => CallStatus::Failed,
    };
    let is_answer = content == FINAL_RESULT;
    conversation.result(&id, content, status)?;
    conversation.end_reply();
    if is_answer && let Some(output) = conversation.find_call(&id) {
        let answer = output.call.arguments.to_string();
        conversation.text(&answer);
    }
    Ok(())
}

/// A prompt is text, or a list of texts and files.
fn prompt(content: Value) -> String {
    match content {
        Value::String(text) => text,
        Value::Array(pieces) => {
            let texts = pieces
                .iter()
                .filter_map(|piece| piece.as_str().or(piece["content"].as_str()));
            texts.collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    }
}
