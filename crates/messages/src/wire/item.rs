//! Reading a list of messages, whichever provider or framework wrote it.

use std::fmt;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::block::{Block, Part, result_content};
use super::raw::{Raw, text};
use super::read_usage;
use crate::{Message, Reply, Stop, ToolResult, Usage};

/// One entry of a list of messages, not yet interpreted.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), expecting = "a message")]
struct Entry<'a> {
    /// ATIF calls it `source`.
    #[serde(alias = "source")]
    role: Option<Raw<'a>>,
    r#type: Option<Raw<'a>>,
    id: Option<Raw<'a>>,
    #[serde(alias = "parts")]
    content: Option<Raw<'a>>,
    #[serde(alias = "toolCalls")]
    tool_calls: Option<Vec<Block<'a>>>,
    invalid_tool_calls: Option<Vec<Block<'a>>>,
    function_call: Option<Box<Block<'a>>>,
    refusal: Option<Raw<'a>>,
    #[serde(alias = "toolCallId")]
    tool_call_id: Option<Raw<'a>>,
    name: Option<Raw<'a>>,
    status: Option<Raw<'a>>,
    is_error: Option<bool>,
    #[serde(alias = "finish_reason")]
    stop_reason: Option<Raw<'a>>,
    #[serde(alias = "usage_metadata", alias = "metrics")]
    usage: Option<Raw<'a>>,
    response_metadata: Option<Raw<'a>>,
    additional_kwargs: Option<Raw<'a>>,
    /// The message itself, in LangChain's wrappers and in a Chat choice. In ATIF, its content.
    #[serde(alias = "data", alias = "kwargs")]
    message: Option<Raw<'a>>,
    observation: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Observation<'a> {
    #[serde(default)]
    results: Vec<Block<'a>>,
}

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
        struct Plain;
        impl<'de> Visitor<'de> for Plain {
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
        let mut text = serde_json::Deserializer::from_str(json);
        text.deserialize_seq(Plain)
            .ok()
            .filter(|_| text.end().is_ok())
    }

    /// Reads entries. An error says which of them is at fault.
    pub fn entries(&mut self, entries: &[Raw<'_>]) -> Result<(), String> {
        self.messages.reserve(entries.len());
        (1..).zip(entries).try_for_each(|(number, entry)| {
            self.entry(*entry)
                .map_err(|why| format!("message {number}: {why}"))
        })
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
                usage = usage.map(|_| Usage::NONE);
            }
        }
        self.open = false;
    }

    fn interpret(
        &mut self,
        entry: &Entry<'_>,
        raw: Option<Raw<'_>>,
        outer_role: &str,
        depth: usize,
    ) -> Result<(), String> {
        let (role, kind) = (text(entry.role), text(entry.r#type));
        if let Some(inner) = entry
            .message
            .filter(|inner| inner.is_object() && entry.content.is_none() && depth < 2)
        {
            let class = entry
                .id
                .and_then(|path| path.read::<Vec<String>>().ok()?.pop());
            let since = self.messages.len();
            self.interpret(
                &inner.read()?,
                Some(inner),
                class.as_deref().unwrap_or(&kind),
                depth + 1,
            )?;
            entry
                .stop_reason
                .into_iter()
                .for_each(|stop| self.conclude(since, None, &stop.text_or_json()));
            return Ok(());
        }
        let speaker = [&*role, &*kind, outer_role]
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or_default();
        let speaker = if self.live && speaker.is_empty() {
            "assistant"
        } else {
            speaker
        };
        let content = entry.content.or(entry.message);
        let speaker = speaker.strip_suffix("Chunk").unwrap_or(speaker);
        let speaker = speaker.strip_suffix("Message").unwrap_or(speaker);
        let is = |names: &[&str]| names.iter().any(|name| speaker.eq_ignore_ascii_case(name));
        match raw {
            _ if is(&["assistant", "ai", "model", "agent"]) => self.assistant(entry, content)?,
            _ if is(&["user", "human"]) => self.user(content)?,
            _ if is(&["tool", "function"]) => self.tool(entry, content)?,
            _ if is(&["system", "developer"]) => {}
            Some(item) if role.is_empty() => self.responses_item(item, &kind)?,
            _ => return Err(format!("`{role}` is not a known role")),
        }
        if let Some(observation) = entry.observation {
            // In ATIF a result without a call's id comes from the environment, and not from a tool.
            let results = observation.read::<Observation<'_>>()?.results;
            let mut results: Vec<_> = results.iter().map(Block::result).collect();
            if results.iter().any(|result| !result.call_id.is_empty())
                || entry.tool_calls.as_ref().is_none_or(Vec::is_empty)
            {
                results.retain(|result| !result.call_id.is_empty());
            }
            results
                .into_iter()
                .for_each(|result| self.push(Message::Tool(result)));
        }
        Ok(())
    }

    fn push(&mut self, message: Message) {
        self.messages.push(message);
        self.open = false;
    }

    fn user(&mut self, content: Option<Raw<'_>>) -> Result<(), String> {
        let (mut said, mut answered) = (Vec::new(), false);
        for part in parts(content)? {
            match part {
                Part::Text(text) => said.push(text),
                Part::Result(result) => {
                    answered = true;
                    self.push(Message::Tool(result));
                }
                Part::Call(call) | Part::Hosted(call, _) => {
                    return Err(format!("the user cannot call `{}`", call.name));
                }
                _ => {}
            }
        }
        if !answered || said.iter().any(|text| !text.is_empty()) {
            self.push(Message::User(said.join("\n")));
        }
        Ok(())
    }

    fn tool(&mut self, entry: &Entry<'_>, content: Option<Raw<'_>>) -> Result<(), String> {
        if entry.tool_call_id.is_none()
            && parts(content)
                .is_ok_and(|parts| parts.iter().any(|part| matches!(part, Part::Result(_))))
        {
            return self.user(content);
        }
        self.push(Message::Tool(ToolResult {
            call_id: text(entry.tool_call_id).into_owned(),
            name: text(entry.name).into_owned(),
            content: result_content(content),
            is_error: entry.is_error == Some(true) || text(entry.status) == "error",
        }));
        Ok(())
    }

    fn assistant(&mut self, entry: &Entry<'_>, content: Option<Raw<'_>>) -> Result<(), String> {
        let listed = entry
            .tool_calls
            .iter()
            .chain(&entry.invalid_tool_calls)
            .flatten()
            .chain(entry.function_call.as_deref());
        let mut calls = Vec::with_capacity(listed.size_hint().0);
        for block in listed {
            calls.push(block.call()?);
        }
        let mut parts = parts(content)?;
        if calls.is_empty()
            && let Some(older) = entry.additional_kwargs
            && !parts.iter().any(|part| matches!(part, Part::Call(_)))
        {
            let older: Entry<'_> = older.read()?;
            calls = older
                .tool_calls
                .iter()
                .flatten()
                .chain(older.function_call.as_deref())
                .map(Block::call)
                .collect::<Result<_, _>>()?;
        }
        // LangChain lists the calls that are also among the provider's blocks.
        parts.retain(|part| !matches!(part, Part::Call(call) if calls.iter().any(|listed| listed.id == call.id && listed.name == call.name)));
        parts.extend(
            entry
                .refusal
                .and_then(Raw::text)
                .filter(|why| !why.is_empty())
                .map(|why| Part::Refusal(why.into_owned())),
        );

        let since = self.messages.len();
        self.push(Message::Assistant(Reply {
            calls,
            ..Reply::default()
        }));
        let only_text = entry.tool_calls.is_none()
            && parts
                .iter()
                .all(|part| matches!(part, Part::Text(_) | Part::Refusal(_)));
        self.add(parts);
        let metadata = entry.response_metadata.map(Raw::value).unwrap_or_default();
        let usage = entry
            .usage
            .map(Raw::value)
            .and_then(|usage| read_usage(&usage));
        let usage =
            usage.or_else(|| read_usage(metadata.get("token_usage").or(metadata.get("usage"))?));
        let stop = metadata
            .get("finish_reason")
            .or(metadata.get("stop_reason"))
            .and_then(Value::as_str);
        self.conclude(since, usage, stop.unwrap_or(&text(entry.stop_reason)));
        // Responses puts one reply's text and its calls in separate items.
        self.open = only_text && usage.is_none() && entry.stop_reason.is_none();
        Ok(())
    }

    fn responses_item(&mut self, raw: Raw<'_>, kind: &str) -> Result<(), String> {
        match raw.read::<Block<'_>>()?.part()? {
            Part::Result(result) => self.push(Message::Tool(result)),
            Part::Other
                if ["reasoning", "compaction", "item_reference"].contains(&kind)
                    || kind.starts_with("mcp_") => {}
            call @ (Part::Call(_) | Part::Hosted(..)) => {
                if !self.open {
                    self.messages.push(Message::Assistant(Reply::default()));
                }
                self.add(vec![call]);
                self.open = true;
            }
            _ if kind.is_empty() => return Err("it has no `role` and no `type`".to_owned()),
            _ => return Err(format!("`{kind}` is not a known type of message")),
        }
        Ok(())
    }

    /// Adds parts to the last reply. What follows the result of a hosted call is a new step.
    fn add(&mut self, parts: Vec<Part>) {
        for part in parts {
            match part {
                Part::Text(text) => self.amend(|reply| reply.text += &text),
                Part::Refusal(why) => {
                    self.amend(|reply| (reply.text, reply.stop) = (why, Stop::Refused))
                }
                Part::Call(call) => self.amend(|reply| reply.calls.push(call)),
                Part::Hosted(..) | Part::Result(_) if self.live => {}
                Part::Hosted(call, result) => {
                    self.amend(|reply| reply.calls.push(call));
                    self.messages.extend(result.map(Message::Tool));
                }
                Part::Result(result) => self.messages.push(Message::Tool(result)),
                Part::Other => {}
            }
        }
    }

    fn amend(&mut self, change: impl FnOnce(&mut Reply)) {
        if !matches!(self.messages.last(), Some(Message::Assistant(_))) {
            self.messages.push(Message::Assistant(Reply::default()));
        }
        if let Some(Message::Assistant(reply)) = self.messages.last_mut() {
            change(reply);
        }
    }
}

/// Content that is text, or a list of texts and blocks.
fn parts(content: Option<Raw<'_>>) -> Result<Vec<Part>, String> {
    let part = |raw: Raw<'_>| {
        if raw.is_object() {
            raw.read::<Block<'_>>()?.part()
        } else {
            Ok(Part::Text(raw.text_or_json().into_owned()))
        }
    };
    match content {
        Some(list) if list.is_list() => {
            list.read::<Vec<Raw<'_>>>()?.into_iter().map(part).collect()
        }
        Some(one) if one.json() != "\"\"" => Ok(vec![part(one)?]),
        _ => Ok(Vec::new()),
    }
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
