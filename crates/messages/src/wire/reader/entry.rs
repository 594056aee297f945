//! One entry of a list of messages, with every name that its fields go by.

use serde::Deserialize;
use serde_json::Value;

use super::block::{Block, Part, result_content, shows_error};
use crate::wire::guard::Unread;
use crate::wire::raw::{Raw, text};
use crate::wire::read_usage;
use crate::{ToolCall, ToolResult, Usage};

/// One entry of a list of messages, not yet interpreted.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), expecting = "a message")]
pub(super) struct Entry<'a> {
    /// ATIF calls it `source`.
    #[serde(alias = "source")]
    pub(super) role: Option<Raw<'a>>,
    pub(super) r#type: Option<Raw<'a>>,
    id: Option<Raw<'a>>,
    content: Option<Raw<'a>>,
    parts: Option<Raw<'a>>,
    #[serde(alias = "toolCalls")]
    pub(super) tool_calls: Option<Vec<Block<'a>>>,
    invalid_tool_calls: Option<Vec<Block<'a>>>,
    function_call: Option<Box<Block<'a>>>,
    pub(super) refusal: Option<Raw<'a>>,
    #[serde(alias = "toolCallId")]
    pub(super) tool_call_id: Option<Raw<'a>>,
    pub(super) name: Option<Raw<'a>>,
    pub(super) status: Option<Raw<'a>>,
    pub(super) phase: Option<Raw<'a>>,
    #[serde(alias = "isError")]
    is_error: Option<bool>,
    error: Option<Raw<'a>>,
    /// LangChain's place for the part of a tool's result that the model is not shown.
    artifact: Option<Raw<'a>>,
    // Those of a Responses item, which is read again as a block, or of a home-made log's call.
    #[serde(alias = "tool_name", alias = "toolName")]
    tool: Option<Raw<'a>>,
    #[serde(alias = "args", alias = "tool_args", alias = "tool_input")]
    arguments: Option<Raw<'a>>,
    output: Option<Raw<'a>>,
    #[serde(alias = "finishReason")]
    finish_reason: Option<Raw<'a>>,
    #[serde(alias = "stopReason", alias = "done_reason")]
    stop_reason: Option<Raw<'a>>,
    #[serde(alias = "usage_metadata", alias = "metrics")]
    usage: Option<Raw<'a>>,
    response_metadata: Option<Raw<'a>>,
    pub(super) additional_kwargs: Option<Raw<'a>>,
    /// The message itself, in LangChain's wrappers and in a Chat choice. In ATIF, its content.
    #[serde(alias = "data", alias = "kwargs")]
    message: Option<Raw<'a>>,
    observation: Option<Raw<'a>>,
}

/// What followed a step in ATIF, the Agent Trajectory Interchange Format.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Observation<'a> {
    #[serde(default)]
    results: Vec<Block<'a>>,
}

/// Who a message is from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Assistant,
    User,
    Tool,
    System,
}

impl Role {
    /// Reads a role, or the name of a LangChain class such as `AIMessageChunk`.
    pub(super) fn named(name: &str) -> Option<Self> {
        let name = name.strip_suffix("Chunk").unwrap_or(name);
        let name = name.strip_suffix("Message").unwrap_or(name);
        let is_any = |known: &[&str]| known.iter().any(|known| name.eq_ignore_ascii_case(known));
        if is_any(&["assistant", "ai", "model", "agent"]) {
            Some(Self::Assistant)
        } else if is_any(&["user", "human"]) {
            Some(Self::User)
        } else if is_any(&["tool", "function"]) {
            Some(Self::Tool)
        } else if is_any(&["system", "developer"]) {
            Some(Self::System)
        } else {
            None
        }
    }
}

impl<'a> Entry<'a> {
    /// The message inside, if this entry is only a wrapper around one.
    pub(super) fn wrapped(&self) -> Option<Raw<'a>> {
        self.message
            .filter(|inner| inner.is_object() && self.content.or(self.parts).is_none())
    }

    /// The class that a LangChain wrapper names, as the last part of its `id`.
    pub(super) fn class(&self) -> Option<String> {
        let mut path: Vec<String> = self.id?.read().ok()?;
        path.pop()
    }

    pub(super) fn content(&self) -> Option<Raw<'a>> {
        self.content.or(self.parts).or(self.message)
    }

    /// Why it ends, if its own keys say.
    pub(super) fn stop_reason(&self) -> Option<Raw<'a>> {
        self.finish_reason.or(self.stop_reason)
    }

    /// Whether it has a tool's name or arguments among its own keys.
    pub(super) fn has_fields_of_call(&self) -> bool {
        self.tool.is_some() || self.arguments.is_some()
    }

    /// Searches the fields that were not read for a message from `role`, or for a wrapper.
    pub(super) fn search_unused(&self, role: Option<Role>, unread: &mut Unread) {
        unread.has_unknown_structure |= self.parts.is_some();
        unread.search_each(&[
            ("usage", self.usage),
            ("response_metadata", self.response_metadata),
            ("additional_kwargs", self.additional_kwargs),
            ("tool", self.tool),
            ("arguments", self.arguments),
            ("status", self.status),
            ("finish_reason", self.finish_reason),
            ("stop_reason", self.stop_reason),
            ("id", self.id),
            ("name", self.name),
            ("refusal", self.refusal),
        ]);
        if self.content.is_some() {
            unread.search_each(&[("parts", self.parts)]);
        }
        if self.content.or(self.parts).is_some() {
            unread.search_each(&[("message", self.message)]);
        }
        if role != Some(Role::Tool) {
            unread.search_each(&[
                ("artifact", self.artifact),
                ("error", self.error),
                ("output", self.output),
            ]);
        }
        if role == Some(Role::System) {
            let blocks = self.content().filter(|content| content.text().is_none());
            unread.search_each(&[("content", blocks)]);
        }
        if role.is_none() {
            unread.search_each(&[("observation", self.observation)]);
        }
        for block in self.tool_calls.iter().flatten() {
            block.search_beside_call(unread);
        }
    }

    /// Its content, which is text, one block, or a list of texts and blocks.
    pub(super) fn parts(&self, unread: &mut Unread) -> Result<Vec<Part>, String> {
        match self.content() {
            Some(list) if list.is_list() => {
                let pieces: Vec<Raw<'_>> = list.read()?;
                pieces
                    .into_iter()
                    .map(|piece| Part::read(piece, unread))
                    .collect()
            }
            Some(piece) if piece.json() != r#""""# => Ok(vec![Part::read(piece, unread)?]),
            _ => Ok(Vec::new()),
        }
    }

    /// The calls that it lists beside its content.
    pub(super) fn listed_calls(&self) -> Result<Vec<ToolCall>, String> {
        let valid = self.tool_calls.as_deref().unwrap_or_default();
        let invalid = self.invalid_tool_calls.as_deref().unwrap_or_default();
        read_calls(
            valid
                .iter()
                .chain(invalid)
                .chain(self.function_call.as_deref()),
        )
    }

    /// The calls in `additional_kwargs`, where older versions of LangChain keep them.
    pub(super) fn legacy_calls(&self) -> Result<Vec<ToolCall>, String> {
        let Some(kwargs) = self.additional_kwargs else {
            return Ok(Vec::new());
        };
        let kwargs: Entry<'_> = kwargs.read()?;
        let listed = kwargs.tool_calls.as_deref().unwrap_or_default();
        read_calls(listed.iter().chain(kwargs.function_call.as_deref()))
    }

    /// This entry as a tool's message.
    pub(super) fn result(&self) -> ToolResult {
        ToolResult {
            call_id: text(self.tool_call_id).into_owned(),
            name: text(self.name).into_owned(),
            content: result_content(self.content().or(self.output).or(self.error)),
            is_error: shows_error(self.is_error, self.error, self.status),
        }
    }

    /// The tools' results in an ATIF step.
    pub(super) fn observed_results(&self, unread: &mut Unread) -> Result<Vec<ToolResult>, String> {
        let Some(observation) = self.observation else {
            return Ok(Vec::new());
        };
        let observation: Observation<'_> = observation.read_noting(unread)?;
        let mut results: Vec<_> = observation.results.iter().map(Block::result).collect();
        // A result without a call's id comes from the environment, and not from a tool, unless
        // the step made calls and none of its results has an id.
        let has_id = |result: &ToolResult| !result.call_id.is_empty();
        let made_calls = self
            .tool_calls
            .as_ref()
            .is_some_and(|calls| !calls.is_empty());
        if !made_calls || results.iter().any(has_id) {
            results.retain(has_id);
        }
        Ok(results)
    }

    /// LangChain's `response_metadata`, or null.
    pub(super) fn metadata(&self) -> Value {
        self.response_metadata.map(Raw::value).unwrap_or_default()
    }

    /// Its own usage, or else that in its `metadata`.
    pub(super) fn usage(&self, metadata: &Value) -> Option<Usage> {
        if let Some(own) = self.usage
            && let Some(usage) = read_usage(&own.value())
        {
            return Some(usage);
        }
        read_usage(metadata.get("token_usage").or(metadata.get("usage"))?)
    }
}

fn read_calls<'a>(blocks: impl Iterator<Item = &'a Block<'a>>) -> Result<Vec<ToolCall>, String> {
    // `collect` would reserve room for four calls, and most replies have one.
    let mut calls = Vec::with_capacity(blocks.size_hint().0);
    for block in blocks {
        calls.push(block.call()?);
    }
    Ok(calls)
}
