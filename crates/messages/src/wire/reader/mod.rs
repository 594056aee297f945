//! Reading a list of messages, whichever provider or framework wrote it.

mod block;
mod entry;

use std::fmt;

use serde::Deserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde_json::Value;

use self::block::{Block, Part};
use self::entry::{Entry, Role};
use super::raw::{Raw, text};
use crate::{Message, Reply, Stop, ToolCall, Usage};

/// How many wrappers may lie around one message.
const MAX_WRAPPERS: usize = 2;

/// Gathers messages from entries. System prompts are left out.
#[derive(Default)]
pub struct Reader {
    /// The messages so far.
    pub messages: Vec<Message>,
    /// Whether these are a live model's replies, in which the calls that the provider ran itself
    /// are left out, since an agent must not run them again.
    live: bool,
    /// Whether the last message is a reply that a Responses item may continue.
    open: bool,
}

impl Reader {
    pub(super) fn of_replies() -> Self {
        Self {
            live: true,
            ..Self::default()
        }
    }

    /// Reads a list of entries. An error says which of them is at fault.
    pub fn list(&mut self, list: Raw<'_>) -> Result<(), String> {
        self.entries(&list.read::<Vec<Raw<'_>>>()?)
    }

    /// The messages of a text that is a list of them, read in one pass. It is `None` for any other
    /// text, and for a list with Responses items: [`entries`](Self::entries) reads those, and says
    /// what is wrong.
    pub fn of_plain_list(json: &str) -> Option<Vec<Message>> {
        let mut deserializer = serde_json::Deserializer::from_str(json);
        let messages = deserializer.deserialize_seq(PlainList).ok()?;
        deserializer.end().ok()?;
        Some(messages)
    }

    /// Reads entries. An error says which of them is at fault.
    pub fn entries(&mut self, entries: &[Raw<'_>]) -> Result<(), String> {
        self.messages.reserve(entries.len());
        for (index, entry) in entries.iter().enumerate() {
            self.entry(*entry)
                .map_err(|why| format!("message {}: {why}", index + 1))?;
        }
        Ok(())
    }

    /// Reads one entry.
    pub fn entry(&mut self, raw: Raw<'_>) -> Result<(), String> {
        self.interpret(&raw.read()?, Some(raw), "", 0)
    }

    /// Says what the messages from position `since` on cost between them, and why they ended.
    pub fn conclude(&mut self, since: usize, mut usage: Option<Usage>, stop: &str) {
        for message in self.messages[since..].iter_mut().rev() {
            if let Message::Assistant(reply) = message {
                reply.usage = usage.or(reply.usage);
                reply.stop = stop_named(stop).unwrap_or(reply.stop);
                // The last reply bears the whole cost, so those before it cost nothing.
                if usage.is_some() {
                    usage = Some(Usage::NONE);
                }
            }
        }
        self.open = false;
    }

    /// Reads `entry`, whose text is `raw` if that was kept. It lies inside `depth` wrappers, of
    /// which the nearest calls it `outer_role`.
    fn interpret(
        &mut self,
        entry: &Entry<'_>,
        raw: Option<Raw<'_>>,
        outer_role: &str,
        depth: usize,
    ) -> Result<(), String> {
        let role = text(entry.role);
        let kind = text(entry.r#type);
        if depth < MAX_WRAPPERS
            && let Some(inner) = entry.wrapped()
        {
            let class = entry.class();
            let inner_role = class.as_deref().unwrap_or(&kind);
            let since = self.messages.len();
            self.interpret(&inner.read()?, Some(inner), inner_role, depth + 1)?;
            if let Some(stop) = entry.stop_reason {
                self.conclude(since, None, &stop.text_or_json());
            }
            return Ok(());
        }
        let default_role = if self.live { "assistant" } else { "" };
        let names = [&*role, &*kind, outer_role];
        let name = names.into_iter().find(|name| !name.is_empty());
        match Role::named(name.unwrap_or(default_role)) {
            Some(Role::Assistant) => self.assistant(entry)?,
            Some(Role::User) => self.user(entry.parts()?)?,
            Some(Role::Tool) => self.tool(entry)?,
            Some(Role::System) => {}
            None => match raw {
                Some(item) if role.is_empty() => self.responses_item(item, &kind)?,
                _ => return Err(format!("`{role}` is not a known role")),
            },
        }
        for result in entry.observed_results()? {
            self.push(Message::Tool(result));
        }
        Ok(())
    }

    fn push(&mut self, message: Message) {
        self.messages.push(message);
        self.open = false;
    }

    fn user(&mut self, parts: Vec<Part>) -> Result<(), String> {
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

    fn tool(&mut self, entry: &Entry<'_>) -> Result<(), String> {
        // Some formats put results in blocks, as Anthropic does in a user's message.
        if entry.tool_call_id.is_none()
            && let Ok(parts) = entry.parts()
            && parts.iter().any(|part| matches!(part, Part::Result(_)))
        {
            return self.user(parts);
        }
        self.push(Message::Tool(entry.result()));
        Ok(())
    }

    fn assistant(&mut self, entry: &Entry<'_>) -> Result<(), String> {
        let mut calls = entry.listed_calls()?;
        let mut parts = entry.parts()?;
        if calls.is_empty() && !parts.iter().any(|part| matches!(part, Part::Call(_))) {
            calls = entry.legacy_calls()?;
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

        let since = self.messages.len();
        self.push(Message::Assistant(Reply {
            calls,
            ..Reply::default()
        }));
        for part in parts {
            self.add(part);
        }

        let metadata = entry.metadata();
        let usage = entry.usage(&metadata);
        let stop = metadata
            .get("finish_reason")
            .or(metadata.get("stop_reason"));
        match stop.and_then(Value::as_str) {
            Some(stop) => self.conclude(since, usage, stop),
            None => self.conclude(since, usage, &text(entry.stop_reason)),
        }
        // Responses puts one reply's text and its calls in separate items.
        self.open = only_text && usage.is_none() && entry.stop_reason.is_none();
        Ok(())
    }

    fn responses_item(&mut self, raw: Raw<'_>, kind: &str) -> Result<(), String> {
        match raw.read::<Block<'_>>()?.part()? {
            Part::Result(result) => self.push(Message::Tool(result)),
            Part::Other if is_bookkeeping(kind) => {}
            call @ (Part::Call(_) | Part::Hosted(..)) => {
                if !self.open {
                    self.messages.push(Message::Assistant(Reply::default()));
                }
                self.add(call);
                self.open = true;
            }
            _ if kind.is_empty() => return Err("it has no `role` and no `type`".to_owned()),
            _ => return Err(format!("`{kind}` is not a known type of message")),
        }
        Ok(())
    }

    /// Adds a part to the last reply. What follows the result of a hosted call is a new step.
    fn add(&mut self, part: Part) {
        match part {
            Part::Text(text) => self.amend_reply(|reply| reply.text += &text),
            Part::Refusal(why) => self.amend_reply(|reply| {
                reply.text = why;
                reply.stop = Stop::Refused;
            }),
            Part::Call(call) => self.amend_reply(|reply| reply.calls.push(call)),
            Part::Hosted(..) | Part::Result(_) if self.live => {}
            Part::Hosted(call, result) => {
                self.amend_reply(|reply| reply.calls.push(call));
                if let Some(result) = result {
                    self.messages.push(Message::Tool(result));
                }
            }
            Part::Result(result) => self.messages.push(Message::Tool(result)),
            Part::Other => {}
        }
    }

    /// Changes the last message if it is a reply, and else a new reply.
    fn amend_reply(&mut self, change: impl FnOnce(&mut Reply)) {
        if let Some(Message::Assistant(reply)) = self.messages.last_mut() {
            change(reply);
        } else {
            let mut reply = Reply::default();
            change(&mut reply);
            self.messages.push(Message::Assistant(reply));
        }
    }
}

/// Interprets each entry of a list as it is parsed.
struct PlainList;

impl<'de> Visitor<'de> for PlainList {
    type Value = Vec<Message>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of messages")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<Message>, A::Error> {
        let mut reader = Reader::default();
        while let Some(entry) = &list.next_element()? {
            reader
                .interpret(entry, None, "", 0)
                .map_err(de::Error::custom)?;
        }
        Ok(reader.messages)
    }
}

fn is_listed(part: &Part, calls: &[ToolCall]) -> bool {
    let Part::Call(call) = part else {
        return false;
    };
    calls
        .iter()
        .any(|listed| listed.id == call.id && listed.name == call.name)
}

/// Whether a Responses item of this type is left out of the conversation.
fn is_bookkeeping(kind: &str) -> bool {
    matches!(kind, "reasoning" | "compaction" | "item_reference") || kind.starts_with("mcp_")
}

/// The reasons for which a reply is not an answer.
fn stop_named(reason: &str) -> Option<Stop> {
    match &*reason.to_ascii_lowercase() {
        "length"
        | "max_tokens"
        | "max_output_tokens"
        | "model_context_window_exceeded"
        | "schema_enforcement_failed"
        | "incomplete"
        | "pause_turn" => Some(Stop::CutOff),
        "refusal" | "content_filter" | "safety" => Some(Stop::Refused),
        _ => None,
    }
}
