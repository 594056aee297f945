//! Reading contents and responses into messages.

use serde_json::{Value, json};

use super::fields::{Fields, field};
use super::part::{self, Part};
use super::response::stop_named;
use super::usage;
use crate::wire::Raw;
use crate::wire::values::items;
use crate::{Message, Reply, Stop, ToolCall, ToolResult, Usage};

/// Fields of a candidate that cannot hold a call.
const CANDIDATE_NOTES: [&str; 3] = ["safetyRatings", "citationMetadata", "logprobsResult"];

/// Gathers messages from Gemini's contents and responses, with names in camelCase or snake_case.
/// A field that is not known and could hold a call is an error.
#[derive(Default)]
pub struct GeminiReader {
    /// The messages so far.
    pub messages: Vec<Message>,
    /// Whether to keep apart the calls that Google ran itself, which an agent must not run again.
    skips_hosted: bool,
    /// Whether the last message is a reply that more parts may continue.
    open: bool,
}

impl GeminiReader {
    pub(super) fn without_hosted_calls() -> Self {
        Self {
            skips_hosted: true,
            ..Self::default()
        }
    }

    /// Reads a list of contents, one content, or the user's text. The model's contents in a row
    /// are one reply, since a chat keeps each chunk of a stream as a content.
    pub fn contents(&mut self, contents: Raw<'_>) -> Result<(), String> {
        if !contents.is_list() {
            return self.content(contents, "user");
        }
        for (index, content) in contents.read::<Vec<_>>()?.into_iter().enumerate() {
            self.content(content, "user")
                .map_err(|why| format!("content {}: {why}", index + 1))?;
        }
        Ok(())
    }

    /// Reads one content, which has `default_role` unless it names another.
    pub fn content(&mut self, content: Raw<'_>, default_role: &str) -> Result<(), String> {
        if let Some(text) = content.text() {
            self.push(Message::User(text.into_owned()));
            return Ok(());
        }
        let mut fields = Fields::read(content)?;
        let named_role = fields.take_text("role").to_ascii_lowercase();
        let pieces = match fields.take("parts") {
            Some(list) if list.is_list() => list.read()?,
            Some(piece) => vec![piece],
            None => Vec::new(),
        };
        fields.finish(&[])?;
        let mut parts = Vec::new();
        for (index, piece) in pieces.into_iter().enumerate() {
            part::read(piece, &mut parts).map_err(|why| format!("part {}: {why}", index + 1))?;
        }
        let role = if named_role.is_empty() {
            default_role
        } else {
            &named_role
        };
        match role {
            "model" | "assistant" => self.add_model_parts(parts),
            "user" | "function" | "tool" => self.add_user_parts(parts)?,
            "system" if parts.iter().all(|part| matches!(part, Part::Text(_))) => {}
            _ => return Err(format!("`{role}` is not a known role")),
        }
        Ok(())
    }

    /// Reads a response, or one chunk of a streamed one.
    pub fn response(&mut self, response: Raw<'_>) -> Result<(), String> {
        let mut fields = Fields::read(response)?;
        let since = self.messages.len() - usize::from(self.open);
        let mut reason = String::new();
        for (index, candidate) in fields.take_list("candidates")?.into_iter().enumerate() {
            let in_candidate = |why| format!("candidate {}: {why}", index + 1);
            if index == 0 {
                reason = self.candidate(candidate).map_err(in_candidate)?;
            } else {
                Self::further_candidate(candidate).map_err(in_candidate)?;
            }
        }
        if let Some(feedback) = fields.take("promptFeedback")
            && let Some(block) = field(&feedback.value(), "blockReason").as_str()
        {
            self.amend_reply(|reply| {
                reply.text = format!("the prompt was blocked: {block}");
                reply.stop = Stop::Refused;
            });
            self.open = false;
        }
        let usage = fields.take("usageMetadata").map(Raw::value);
        self.conclude(since, usage.as_ref().and_then(usage::read), &reason);
        Ok(())
    }

    /// Says what the messages from position `since` on cost between them. Unless `finish_reason`
    /// is empty, it ends the reply.
    pub fn conclude(&mut self, since: usize, mut usage: Option<Usage>, finish_reason: &str) {
        if !finish_reason.is_empty() {
            let stop = stop_named(finish_reason);
            if stop != Stop::Finished {
                self.amend_reply(|reply| reply.stop = stop);
            }
            self.end_reply();
        }
        for message in self.messages.iter_mut().skip(since).rev() {
            if let Message::Assistant(reply) = message
                && usage.is_some()
            {
                reply.usage = usage;
                // The last reply bears the whole cost, so those before it cost nothing.
                usage = Some(Usage::NONE);
            }
        }
    }

    /// Marks the last reply as cut off, unless a finish reason has ended it.
    pub fn cut_off(&mut self) {
        if self.open {
            self.amend_reply(|reply| reply.stop = Stop::CutOff);
        }
    }

    /// Makes whatever the model says next a new reply.
    pub fn end_reply(&mut self) {
        self.open = false;
    }

    /// Reads a `FunctionCall` that stands outside any content.
    pub fn function_call(call: Raw<'_>) -> Result<ToolCall, String> {
        part::function_call(call)
    }

    /// Reads a `FunctionResponse` that stands outside any content.
    pub fn function_response(response: Raw<'_>) -> Result<ToolResult, String> {
        part::function_response(response)
    }

    /// Reads a `groundingMetadata`, which is the only trace of a search that Google ran itself.
    pub fn grounding(&mut self, metadata: &Value) {
        let chunks = field(metadata, "groundingChunks");
        let mut tools = Vec::new();
        for (key, tool) in [
            ("webSearchQueries", "google_search"),
            ("imageSearchQueries", "google_search"),
            ("retrievalQueries", "retrieval"),
        ] {
            let queries = field(metadata, key);
            if !items(queries).is_empty() {
                tools.push(tool);
                self.add_hosted(tool, json!({"queries": queries}), chunks.clone(), false);
            }
        }
        // Some tools leave no queries, only what they found.
        for tool in items(chunks).iter().filter_map(tool_that_found) {
            if !tools.contains(&tool) {
                tools.push(tool);
                self.add_hosted(tool, json!({}), chunks.clone(), false);
            }
        }
    }

    /// Reads a candidate, and gives its finish reason.
    fn candidate(&mut self, candidate: Raw<'_>) -> Result<String, String> {
        let mut fields = Fields::read(candidate)?;
        if let Some(metadata) = fields.take("groundingMetadata") {
            self.grounding(&metadata.value());
        }
        if let Some(metadata) = fields.take("urlContextMetadata") {
            for page in items(field(&metadata.value(), "urlMetadata")) {
                let arguments = json!({"url": field(page, "retrievedUrl")});
                let status = field(page, "urlRetrievalStatus");
                let has_failed = status != "URL_RETRIEVAL_STATUS_SUCCESS";
                self.add_hosted("url_context", arguments, status.clone(), has_failed);
            }
        }
        if let Some(content) = fields.take("content") {
            self.content(content, "model")?;
        }
        let reason = fields.take_text("finishReason");
        fields.finish(&CANDIDATE_NOTES)?;
        Ok(reason)
    }

    /// Nothing says which candidate a client took, so only the first may have calls.
    fn further_candidate(candidate: Raw<'_>) -> Result<(), String> {
        let mut other = Self::default();
        other.candidate(candidate)?;
        let has_calls = |message: &Message| matches!(message, Message::Assistant(reply) if !reply.calls.is_empty());
        if other.messages.iter().any(has_calls) {
            return Err("it has a tool call, and only the first candidate is read".to_owned());
        }
        Ok(())
    }

    /// Adds a call that Google ran. It goes before any text of the reply, which rests on it.
    fn add_hosted(&mut self, tool: &str, arguments: Value, content: Value, is_error: bool) {
        if self.skips_hosted {
            self.amend_reply(|reply| reply.hosted_calls.push(ToolCall::new("", tool, arguments)));
            return;
        }
        let result = ToolResult {
            name: tool.to_owned(),
            content,
            is_error,
            ..ToolResult::default()
        };
        let position = self.messages.len() - usize::from(self.open);
        let exchange = [
            Message::Assistant(Reply::call(tool, arguments)),
            Message::Tool(result),
        ];
        self.messages.splice(position..position, exchange);
    }

    fn add_model_parts(&mut self, parts: Vec<Part>) {
        // A content of thoughts alone is still a reply.
        if parts.is_empty() {
            self.amend_reply(|_| {});
        }
        for part in parts {
            match part {
                Part::Text(text) => self.amend_reply(|reply| reply.text += &text),
                Part::HostedCall(call) if self.skips_hosted => {
                    self.amend_reply(|reply| reply.hosted_calls.push(call));
                }
                Part::HostedResult(_) if self.skips_hosted => {}
                Part::Call(call) | Part::HostedCall(call) => {
                    self.amend_reply(|reply| reply.calls.push(call));
                }
                Part::Result(result) | Part::HostedResult(result) => {
                    self.push(Message::Tool(result));
                }
            }
        }
    }

    fn add_user_parts(&mut self, parts: Vec<Part>) -> Result<(), String> {
        let has_only_media = parts.is_empty();
        let mut texts = Vec::new();
        for part in parts {
            match part {
                Part::Text(text) => texts.push(text),
                Part::HostedResult(_) if self.skips_hosted => {}
                Part::Result(result) | Part::HostedResult(result) => {
                    self.push(Message::Tool(result));
                }
                Part::Call(call) | Part::HostedCall(call) => {
                    return Err(format!("the user cannot call `{}`", call.name));
                }
            }
        }
        if has_only_media || !texts.is_empty() {
            self.push(Message::User(texts.join("\n")));
        }
        Ok(())
    }

    fn push(&mut self, message: Message) {
        self.messages.push(message);
        self.open = false;
    }

    /// Changes the reply that is open, or else a new one.
    fn amend_reply(&mut self, change: impl FnOnce(&mut Reply)) {
        if !self.open {
            self.messages.push(Message::Assistant(Reply::default()));
            self.open = true;
        }
        if let Some(Message::Assistant(reply)) = self.messages.last_mut() {
            change(reply);
        }
    }
}

/// The tool that a `GroundingChunk` comes from. A web page may be from a search or from
/// `url_context`, and each of those leaves a record of its own.
fn tool_that_found(chunk: &Value) -> Option<&'static str> {
    let context = field(chunk, "retrievedContext");
    if !field(context, "fileSearchStore").is_null() {
        Some("file_search")
    } else if !context.is_null() {
        Some("retrieval")
    } else if !field(chunk, "maps").is_null() {
        Some("google_maps")
    } else {
        None
    }
}
