//! The parts of a message: text, calls and results.

use serde::Deserialize;
use serde_json::Value;

use super::raw::{Raw, text};
use crate::{Arguments, ToolCall, ToolResult};

/// A content block, an entry of `tool_calls`, or a Responses item that is not a message.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), expecting = "an object")]
pub(super) struct Block<'a> {
    r#type: Option<Raw<'a>>,
    id: Option<Raw<'a>>,
    #[serde(
        alias = "tool_use_id",
        alias = "tool_call_id",
        alias = "source_call_id",
        alias = "toolCallId"
    )]
    call_id: Option<Raw<'a>>,
    #[serde(alias = "function_name", alias = "toolName")]
    name: Option<Raw<'a>>,
    #[serde(alias = "args")]
    arguments: Option<Raw<'a>>,
    #[serde(alias = "action", alias = "operation")]
    input: Option<Raw<'a>>,
    #[serde(alias = "custom", alias = "function_call", alias = "functionCall")]
    function: Option<Box<Block<'a>>>,
    #[serde(alias = "functionResponse")]
    function_response: Option<Box<Block<'a>>>,
    text: Option<Raw<'a>>,
    refusal: Option<Raw<'a>>,
    content: Option<Raw<'a>>,
    #[serde(alias = "response", alias = "result")]
    output: Option<Raw<'a>>,
    #[serde(alias = "isError")]
    is_error: Option<bool>,
    status: Option<Raw<'a>>,
    error: Option<Raw<'a>>,
    thought: Option<bool>,
    /// Bedrock's, which is not read.
    #[serde(rename = "toolUse")]
    tool_use: Option<Raw<'a>>,
}

/// What a block holds.
pub(super) enum Part {
    Text(String),
    Refusal(String),
    Call(ToolCall),
    /// A call that the provider ran itself, with its result if the block has that too.
    Hosted(ToolCall, Option<ToolResult>),
    Result(ToolResult),
    /// Reasoning, an image and the like.
    Other,
}

impl Block<'_> {
    pub(super) fn part(&self) -> Result<Part, String> {
        let kind = text(self.r#type);
        let ends = |endings: &[&str]| endings.iter().any(|ending| kind.ends_with(ending));
        Ok(match &*kind {
            "" if self.function.is_some() => Part::Call(self.call()?),
            "" if let Some(response) = &self.function_response => Part::Result(response.result()),
            "" | "text" | "input_text" | "output_text"
                if self.thought != Some(true) && self.tool_use.is_none() =>
            {
                Part::Text(text(self.text.or(self.content)).into_owned())
            }
            "refusal" => Part::Refusal(text(self.refusal).into_owned()),
            "tool_use" | "tool_call" | "tool-call" | "invalid_tool_call" | "function_call"
            | "custom_tool_call" => Part::Call(self.call()?),
            _ if ends(&[
                "tool_result",
                "tool-result",
                "_call_output",
                "_call_response",
                "_call_result",
            ]) =>
            {
                Part::Result(self.result())
            }
            _ if ends(&["_tool_use", "_call"]) => {
                let done = self.output.is_some()
                    || self.error.is_some()
                    || matches!(&*text(self.status), "completed" | "failed");
                Part::Hosted(self.call()?, done.then(|| self.result()))
            }
            // To skip a call that we cannot read would let a check on it pass.
            _ if self.tool_use.is_some() || (kind.starts_with("tool") && !ends(&["reference"])) => {
                return Err(format!(
                    "a block of type `{}` may be a tool call, and cannot be read",
                    if kind.is_empty() { "toolUse" } else { &kind }
                ));
            }
            _ => Part::Other,
        })
    }

    fn id(&self) -> String {
        text(self.call_id.or(self.id)).into_owned()
    }

    pub(super) fn call(&self) -> Result<ToolCall, String> {
        let named = self.function.as_deref().unwrap_or(self);
        let kind = text(self.r#type);
        let built_in = kind
            .strip_suffix("_call")
            .filter(|name| !["function", "tool", "custom_tool", "invalid_tool"].contains(name));
        let name = match (named.name, built_in) {
            (Some(name), _) => name.text_or_json().into_owned(),
            (None, Some(name)) => name.to_owned(),
            (None, None) if kind == "invalid_tool_call" => String::new(),
            (None, None) => return Err("a tool call has no name".to_owned()),
        };
        let arguments = match named.arguments.or(named.input) {
            // A custom tool takes free text.
            Some(input) if kind.starts_with("custom") => {
                serde_json::json!({"input": input.value()}).into()
            }
            Some(arguments) => arguments.arguments(),
            None => Arguments::NotCaptured,
        };
        let id = if self.call_id.or(self.id).is_some() {
            self.id()
        } else {
            named.id()
        };
        Ok(ToolCall {
            id,
            name,
            arguments,
        })
    }

    pub(super) fn result(&self) -> ToolResult {
        let is_error = self.is_error == Some(true)
            || self.error.is_some()
            || matches!(&*text(self.status), "error" | "failed");
        ToolResult {
            call_id: self.id(),
            name: text(self.name).into_owned(),
            content: result_content(self.output.or(self.content).or(self.error)),
            is_error,
        }
    }
}

/// A result's content. One that is only text blocks is their text.
pub(super) fn result_content(content: Option<Raw<'_>>) -> Value {
    let value = content.map(Raw::value).unwrap_or_default();
    let is_text = |block: &&Value| matches!(block["type"].as_str(), Some("text" | "input_text"));
    let texts = value
        .as_array()
        .filter(|blocks| !blocks.is_empty())
        .and_then(|blocks| {
            blocks
                .iter()
                .map(|block| Some(block).filter(is_text)?["text"].as_str())
                .collect::<Option<Vec<_>>>()
        });
    texts.map(|texts| texts.join("\n").into()).unwrap_or(value)
}
