//! Reading a message from the user, a tool or the model.

use serde_json::Value;

use super::block::Part;
use super::entry::Entry;
use super::{Origin, Reader, STOP_KEYS, stop_in_log};
use crate::wire::Object;
use crate::wire::guard::Unread;
use crate::wire::raw::{Raw, text};
use crate::{Message, Reply, Stop, ToolCall};

impl Reader {
    pub(super) fn user(&mut self, parts: Vec<Part>) -> Result<(), String> {
        let mut texts = Vec::new();
        let mut has_results = false;
        for part in parts {
            match part {
                Part::Text(text) => texts.push(text),
                Part::Result(result) => {
                    has_results = true;
                    self.push(Message::Tool(result));
                }
                Part::Call(call) | Part::Hosted(call, _) => {
                    return Err(format!("the user cannot call `{}`", call.name));
                }
                Part::Refusal(_) | Part::Other => {}
            }
        }
        if !has_results || texts.iter().any(|text| !text.is_empty()) {
            self.push(Message::User(texts.join("\n")));
        }
        Ok(())
    }

    pub(super) fn tool(&mut self, entry: &Entry<'_>) -> Result<(), String> {
        // Some formats put results in blocks, as Anthropic does in a user's message.
        // If this one does not, its content is a tool's data, in which nothing is looked for.
        if entry.tool_call_id.is_none()
            && let Ok(parts) = entry.parts(&mut Unread::default())
            && parts.iter().any(|part| matches!(part, Part::Result(_)))
        {
            let parts = entry.parts(&mut self.unread)?;
            return self.user(parts);
        }
        self.push(Message::Tool(entry.result()));
        Ok(())
    }

    /// Whether a log's last items are calls that wait for the agent, so that their reply goes on.
    fn is_amid_calls(&self) -> bool {
        let Some(Message::Assistant(reply)) = self.messages.last() else {
            return false;
        };
        let is_for_agent = |call: &ToolCall| !self.hosted_ids.contains(&call.id);
        self.open && self.origin == Origin::Log && reply.calls.iter().any(is_for_agent)
    }

    pub(super) fn assistant(&mut self, entry: &Entry<'_>) -> Result<(), String> {
        let mut calls = entry.listed_calls()?;
        let mut parts = entry.parts(&mut self.unread)?;
        if calls.is_empty() && !parts.iter().any(|part| matches!(part, Part::Call(_))) {
            calls = entry.legacy_calls()?;
        }
        if self.origin == Origin::Log && calls.is_empty() && entry.has_fields_of_call() {
            return Err("its own keys may be a tool call, and cannot be read".to_owned());
        }
        // LangChain lists the calls that are also among the provider's blocks.
        parts.retain(|part| !is_listed(part, &calls));
        if let Some(why) = entry.refusal.and_then(Raw::text)
            && !why.is_empty()
        {
            parts.push(Part::Refusal(why.into_owned()));
        }
        let is_text = |part: &Part| matches!(part, Part::Text(_) | Part::Refusal(_));
        let only_text = entry.tool_calls.is_none() && parts.iter().all(is_text);

        let is_text_item = only_text && calls.is_empty() && text(entry.r#type) == "message";
        if !(is_text_item && self.is_amid_calls()) {
            self.push(Message::Assistant(Reply {
                calls,
                ..Reply::default()
            }));
        }
        let since = self.messages.len() - 1;
        let is_commentary = text(entry.phase) == "commentary";
        for part in parts {
            match part {
                Part::Text(text) if is_commentary => {
                    self.amend_reply(|reply| reply.commentary += &text);
                }
                _ => self.add(part),
            }
        }

        let metadata = entry.metadata();
        let usage = entry.usage(&metadata);
        match STOP_KEYS
            .iter()
            .find_map(|&key| metadata.get(key)?.as_str())
        {
            Some(stop) => self.conclude(since, usage, stop),
            None => self.conclude(since, usage, &text(entry.stop_reason())),
        }
        if self.origin == Origin::Log {
            self.note_status(entry, &metadata);
        }
        // Responses puts one reply's text and its calls in separate items.
        self.open = only_text && usage.is_none() && entry.stop_reason().is_none();
        Ok(())
    }

    /// Marks the last reply if anything but its stop reason shows that it is not whole.
    fn note_status(&mut self, entry: &Entry<'_>, metadata: &Value) {
        if let Some(why) = langchain_refusal(entry) {
            self.add(Part::Refusal(why));
        }
        let stop =
            stop_in_log(&text(entry.status)).or_else(|| stop_in_log(metadata["status"].as_str()?));
        if let Some(stop) = stop {
            self.amend_reply(|reply| {
                if reply.stop == Stop::Finished {
                    reply.stop = stop;
                }
            });
        }
    }
}

fn langchain_refusal(entry: &Entry<'_>) -> Option<String> {
    let kwargs = entry.additional_kwargs?;
    // To avoid parsing most messages.
    if !kwargs.json().contains("refusal") {
        return None;
    }
    let why = Object::read(kwargs).ok()?.text("refusal")?;
    (!why.is_empty()).then(|| why.into_owned())
}

fn is_listed(part: &Part, calls: &[ToolCall]) -> bool {
    let Part::Call(call) = part else {
        return false;
    };
    calls.iter().any(|listed| {
        let is_told_apart = listed.id.is_empty() && listed.arguments != call.arguments;
        listed.id == call.id && listed.name == call.name && !is_told_apart
    })
}
