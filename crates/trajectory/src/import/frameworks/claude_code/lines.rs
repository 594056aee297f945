//! The fields of Claude Code's lines.

use std::collections::BTreeMap;

use dryturn_messages::wire::{Object, Raw};
use serde::Deserialize;

/// A line of the user's or the assistant's.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
pub(super) struct Line<'a> {
    pub(super) r#type: String,
    pub(super) uuid: Option<String>,
    pub(super) message: Option<Raw<'a>>,
    pub(super) is_sidechain: Option<bool>,
    pub(super) agent_id: Option<String>,
    /// The type of the sub-agent that wrote it.
    pub(super) attribution_agent: Option<String>,
    #[serde(rename = "parent_tool_use_id")]
    pub(super) parent_call: Option<String>,
    #[serde(alias = "isSynthetic")]
    pub(super) is_meta: Option<bool>,
    pub(super) is_compact_summary: Option<bool>,
    pub(super) is_api_error_message: Option<bool>,
    pub(super) error: Option<Raw<'a>>,
    #[serde(alias = "aborted")]
    pub(super) is_aborted_mid_stream: Option<bool>,
    pub(super) tool_denial_kind: Option<String>,
    /// A tool's result again, in a shape of the tool's own.
    #[serde(rename = "toolUseResult", alias = "tool_use_result")]
    tool_result: Option<Raw<'a>>,
}

impl Line<'_> {
    /// Whether its result is of a command that was stopped before it ended.
    pub(super) fn was_interrupted(&self) -> bool {
        self.tool_result
            .and_then(|result| Object::read(result).ok()?.get("interrupted"))
            .is_some_and(|flag| flag.json() == "true")
    }
}

/// The line that ends a turn in `stream-json` output.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Ending<'a> {
    pub(super) subtype: String,
    #[serde(default)]
    pub(super) is_error: bool,
    pub(super) terminal_reason: Option<String>,
    #[serde(default)]
    pub(super) permission_denials: Vec<Raw<'a>>,
    #[serde(default)]
    pub(super) session_id: String,
    /// What the session has spent so far on each model, its sub-agents included.
    #[serde(default, rename = "modelUsage")]
    pub(super) model_usage: BTreeMap<String, Raw<'a>>,
    /// A call that was put off, which has a line of its own.
    pub(super) deferred_tool_use: Option<Raw<'a>>,
    #[serde(rename = "result")]
    _answer: Option<Raw<'a>>,
    #[serde(rename = "structured_output")]
    _structured_answer: Option<Raw<'a>>,
}

#[derive(Deserialize)]
pub(super) struct CallReference {
    #[serde(alias = "id")]
    pub(super) tool_use_id: String,
}

/// What an assistant's message says about itself.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Header<'a> {
    pub(super) id: Option<String>,
    pub(super) model: Option<String>,
    pub(super) usage: Option<Raw<'a>>,
    pub(super) stop_reason: Option<String>,
}

/// A progress event of a running tool. A sub-agent's holds one of its lines.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
pub(super) struct Progress<'a> {
    pub(super) message: Option<Raw<'a>>,
    pub(super) agent_id: Option<String>,
    /// The sub-agent's earlier lines again.
    #[serde(rename = "normalizedMessages")]
    _earlier: Option<Raw<'a>>,
}
