//! The parts of a message: text, calls and results.

use serde::Deserialize;
use serde_json::Value;

use crate::wire::Object;
use crate::wire::guard::Unread;
use crate::wire::raw::{Raw, text};
use crate::{Arguments, ToolCall, ToolResult};

/// How the type of a block ends if it is a result.
const RESULT_ENDINGS: [&str; 5] = [
    "tool_result",
    "tool-result",
    "_call_output",
    "_call_response",
    "_call_result",
];
/// How the type of a block ends if it is a call that the provider ran itself.
const HOSTED_ENDINGS: [&str; 2] = ["_tool_use", "_call"];
/// The types of block that OpenAI, Anthropic and LangChain write, and need no reader of their own.
const COMMON_TYPES: [&str; 7] = [
    "text",
    "tool_use",
    "tool_result",
    "input_text",
    "output_text",
    "thinking",
    "image_url",
];
/// The types of block that only name a tool.
const NAMES_A_TOOL: [&str; 3] = ["tool_reference", "tool_addition", "tool_removal"];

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
    /// Braintrust's name for it. The arguments are then wrapped with whether they are valid.
    tool_name: Option<Raw<'a>>,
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

impl Part {
    /// Reads a block, or takes anything else as text.
    pub(super) fn read(raw: Raw<'_>, unread: &mut Unread) -> Result<Self, String> {
        if !raw.is_object() {
            if raw.is_list() {
                unread.search("content", raw);
            }
            return Ok(Self::Text(raw.text_or_json().into_owned()));
        }
        let block: Block<'_> = raw.read_noting(unread)?;
        unread.has_unknown_structure |= !COMMON_TYPES.contains(&&*text(block.r#type));
        let part = block.part()?;
        match part {
            Self::Text(_) if block.is_only_text() => {}
            Self::Text(_) | Self::Refusal(_) | Self::Other => unread.search("content", raw),
            Self::Call(_) => block.search_beside_call(unread),
            Self::Hosted(..) | Self::Result(_) => {}
        }
        Ok(part)
    }
}

impl Block<'_> {
    /// Whether it has one string of text, and no field of a call or a result.
    fn is_only_text(&self) -> bool {
        let others = [
            self.call_id,
            self.name,
            self.tool_name,
            self.arguments,
            self.input,
            self.output,
            self.content,
            self.error,
        ];
        self.text.is_some_and(|text| text.json().starts_with('"'))
            && others.iter().all(Option::is_none)
            && self.function.is_none()
            && self.function_response.is_none()
    }

    /// Searches the fields that a call has no use for.
    pub(super) fn search_beside_call(&self, unread: &mut Unread) {
        unread.search_each(&[
            ("content", self.content),
            ("text", self.text),
            ("toolUse", self.tool_use),
        ]);
    }

    pub(super) fn part(&self) -> Result<Part, String> {
        let kind = text(self.r#type);
        let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| kind.ends_with(ending));
        let may_be_text = self.thought != Some(true) && self.tool_use.is_none();
        let part = match &*kind {
            "" if self.function.is_some() => Part::Call(self.call()?),
            "" if let Some(response) = &self.function_response => Part::Result(response.result()),
            "" | "text" | "input_text" | "output_text" if may_be_text => {
                Part::Text(text(self.text.or(self.content)).into_owned())
            }
            "refusal" => Part::Refusal(text(self.refusal).into_owned()),
            "tool_use" | "tool_call" | "tool-call" | "invalid_tool_call" | "function_call"
            | "custom_tool_call" => Part::Call(self.call()?),
            _ if ends_with_any(&RESULT_ENDINGS) => Part::Result(self.result()),
            _ if ends_with_any(&HOSTED_ENDINGS) => Part::Hosted(self.call()?, self.hosted_result()),
            // To skip a call that we cannot read would let a check on it pass.
            _ if self.may_be_call(&kind) => {
                let kind = if kind.is_empty() { "toolUse" } else { &kind };
                return Err(format!(
                    "a block of type `{kind}` may be a tool call, and cannot be read"
                ));
            }
            _ => Part::Other,
        };
        Ok(part)
    }

    fn may_be_call(&self, kind: &str) -> bool {
        self.tool_use.is_some() || (kind.starts_with("tool") && !NAMES_A_TOOL.contains(&kind))
    }

    /// The result of a call that the provider ran, if that call has ended.
    fn hosted_result(&self) -> Option<ToolResult> {
        let has_ended = self.output.is_some()
            || self.error.is_some()
            || matches!(&*text(self.status), "completed" | "failed");
        has_ended.then(|| self.result())
    }

    fn id(&self) -> Option<Raw<'_>> {
        self.call_id.or(self.id)
    }

    pub(super) fn call(&self) -> Result<ToolCall, String> {
        let function = self.function.as_deref().unwrap_or(self);
        let kind = text(self.r#type);
        let name = match function.name.or(function.tool_name) {
            Some(name) => name.text_or_json().into_owned(),
            None => implied_name(&kind)
                .ok_or("a tool call has no name")?
                .to_owned(),
        };
        let arguments = match function.arguments.or(function.input) {
            // A custom tool takes free text.
            Some(input) if kind.starts_with("custom") => {
                serde_json::json!({"input": input.value()}).into()
            }
            Some(wrapped) if function.tool_name.is_some() => unwrapped(wrapped).arguments(),
            Some(arguments) => arguments.arguments(),
            None => Arguments::NotCaptured,
        };
        let id = text(self.id().or(function.id())).into_owned();
        Ok(ToolCall {
            id,
            name,
            arguments,
        })
    }

    pub(super) fn result(&self) -> ToolResult {
        let content = result_content(self.output.or(self.content).or(self.error));
        let is_error = shows_error(self.is_error, self.error, self.status)
            || is_hosted_error(&text(self.r#type), &content);
        ToolResult {
            call_id: text(self.id()).into_owned(),
            name: text(self.name.or(self.tool_name)).into_owned(),
            content,
            is_error,
        }
    }
}

/// Whether a result of one of Anthropic's own tools is an error. Its content then has the type of
/// the block, followed by `_error`.
fn is_hosted_error(kind: &str, content: &Value) -> bool {
    let content_kind = content["type"].as_str().unwrap_or_default();
    kind.ends_with("_tool_result") && content_kind.strip_suffix("_error") == Some(kind)
}

/// Whether a result's `is_error`, `error` or `status` field says that its call failed.
pub(super) fn shows_error(
    is_error: Option<bool>,
    error: Option<Raw<'_>>,
    status: Option<Raw<'_>>,
) -> bool {
    is_error == Some(true)
        || error.is_some_and(|error| !matches!(error.json(), "false" | r#""""#))
        || matches!(&*text(status), "error" | "failed")
}

/// The arguments inside `{type: valid, value}`, or `{type: invalid, value}`.
fn unwrapped(arguments: Raw<'_>) -> Raw<'_> {
    if let Ok(wrapper) = Object::read(arguments)
        && matches!(wrapper.text("type").as_deref(), Some("valid" | "invalid"))
        && let Some(value) = wrapper.get("value")
    {
        return value;
    }
    arguments
}

/// The name of a call that has only a type. A built-in tool's type is its name and `_call`.
fn implied_name(kind: &str) -> Option<&str> {
    match kind {
        "invalid_tool_call" => Some(""),
        // These say that it is a call, and not to which tool.
        "function_call" => None,
        _ if kind.ends_with("tool_call") => None,
        _ => kind.strip_suffix("_call"),
    }
}

/// A result's content. One that is only text blocks is their text.
pub fn result_content(content: Option<Raw<'_>>) -> Value {
    let value = content.map(Raw::value).unwrap_or_default();
    match joined_text(&value) {
        Some(text) => text.into(),
        None => value,
    }
}

/// The text of `content`, if it is a list of text blocks and nothing else.
fn joined_text(content: &Value) -> Option<String> {
    let blocks = content.as_array().filter(|blocks| !blocks.is_empty())?;
    let mut texts = Vec::new();
    for block in blocks {
        if block["type"] != "text" && block["type"] != "input_text" {
            return None;
        }
        texts.push(block["text"].as_str()?);
    }
    Some(texts.join("\n"))
}
