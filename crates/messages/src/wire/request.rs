//! Writing a request for each API.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::dialect;
use crate::{Arguments, Message, Reply, Request, ToolCall, ToolResult, ToolSpec, json_text};

/// What stands for a blank message where a provider refuses one.
const BLANK: &str = "(empty)";

/// A provider's API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Api {
    /// OpenAI's Chat Completions, which most other servers speak too.
    Chat,
    /// OpenAI's Responses.
    Responses,
    /// Anthropic's Messages.
    Messages,
}

impl Api {
    /// Where requests go, after the base URL that the provider's SDK takes.
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/v1/messages",
        }
    }

    /// The body of a request. It sets no sampling options, which some models refuse.
    pub fn request(
        self,
        model: &str,
        request: Request<'_>,
        max_tokens: Option<u32>,
        stream: bool,
    ) -> Value {
        let (instructions, history) = (
            Some(request.instructions).filter(|text| !text.is_empty()),
            request.history.messages(),
        );
        let tools = Some(
            request
                .tools
                .iter()
                .map(|tool| self.tool(tool))
                .collect::<Vec<_>>(),
        )
        .filter(|tools| !tools.is_empty());
        let messages = history.iter().flat_map(|message| self.message(message));
        let schema = request.answer_schema;
        let mut body = match self {
            Self::Chat => json!({
                "messages": instructions.map(|text| json!({"role": "system", "content": text})).into_iter().chain(messages).collect::<Value>(),
                "max_completion_tokens": max_tokens,
                "response_format": schema.map(|schema| json!({
                    "type": "json_schema",
                    "json_schema": {"name": "answer", "schema": schema, "strict": dialect::is_strict(schema)},
                })),
                "stream_options": stream.then(|| json!({"include_usage": true})),
            }),
            Self::Responses => json!({
                "instructions": instructions,
                "input": messages.collect::<Value>(),
                "max_output_tokens": max_tokens,
                "text": schema.map(|schema| json!({
                    "format": {"type": "json_schema", "name": "answer", "schema": schema, "strict": dialect::is_strict(schema)},
                })),
                // The provider would otherwise keep every conversation for a month.
                "store": false,
                "include": ["reasoning.encrypted_content"],
            }),
            Self::Messages => json!({
                "system": instructions,
                "messages": merged(messages),
                "max_tokens": max_tokens.unwrap_or(8192),
                "output_config": schema.map(|schema| json!({"format": {"type": "json_schema", "schema": dialect::for_anthropic(schema)}})),
            }),
        };
        (body["model"], body["tools"], body["stream"]) =
            (model.into(), json!(tools), json!(stream.then_some(true)));
        without_nulls(body)
    }

    fn tool(
        self,
        tool @ ToolSpec {
            name, description, ..
        }: &ToolSpec,
    ) -> Value {
        let parameters = tool.object_schema();
        match self {
            Self::Chat => {
                json!({"type": "function", "function": {"name": name, "description": description, "parameters": parameters}})
            }
            Self::Responses => {
                json!({"type": "function", "name": name, "description": description, "parameters": parameters, "strict": false})
            }
            Self::Messages => {
                json!({"name": name, "description": description, "input_schema": parameters})
            }
        }
    }

    fn message(self, message: &Message) -> Vec<Value> {
        vec![match (self, message) {
            (_, Message::Assistant(reply)) => return self.reply(reply),
            (Self::Messages, Message::User(text)) => {
                json!({"role": "user", "content": [text_block(text)]})
            }
            (_, Message::User(text)) => json!({"role": "user", "content": text}),
            (Self::Chat, Message::Tool(result)) => {
                json!({"role": "tool", "tool_call_id": result.call_id, "content": flagged(result)})
            }
            (Self::Responses, Message::Tool(result)) => {
                json!({"type": "function_call_output", "call_id": result.call_id, "output": flagged(result)})
            }
            (
                Self::Messages,
                Message::Tool(ToolResult {
                    call_id,
                    content,
                    is_error,
                    ..
                }),
            ) => {
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": json_text(content), "is_error": is_error}]})
            }
        }]
    }

    /// A reply as its provider sent it, reasoning and all. Any other is written out from its parts.
    pub(super) fn reply(self, reply: &Reply) -> Vec<Value> {
        if let Some((_, echo)) = reply.native.as_ref().filter(|(api, _)| *api == self) {
            return echo.clone();
        }
        let (text, calls) = (
            reply.whole_text(),
            reply.calls.iter().map(|call| self.call(call)),
        );
        let speaks = !text.is_empty() || reply.calls.is_empty();
        match self {
            Self::Chat => {
                let calls = Some(calls.collect::<Value>()).filter(|_| !reply.calls.is_empty());
                vec![without_nulls(
                    json!({"role": "assistant", "content": text, "tool_calls": calls}),
                )]
            }
            Self::Responses => speaks
                .then(|| json!({"type": "message", "role": "assistant", "content": text}))
                .into_iter()
                .chain(calls)
                .collect(),
            Self::Messages => vec![
                json!({"role": "assistant", "content": speaks.then(|| text_block(&text)).into_iter().chain(calls).collect::<Value>()}),
            ],
        }
    }

    fn call(
        self,
        ToolCall {
            id,
            name,
            arguments,
        }: &ToolCall,
    ) -> Value {
        let object = arguments.object().cloned().unwrap_or(json!({}));
        let text = if let Arguments::Unreadable(text) = arguments {
            text.clone()
        } else {
            object.to_string()
        };
        match self {
            Self::Chat => {
                json!({"id": id, "type": "function", "function": {"name": name, "arguments": text}})
            }
            Self::Responses => {
                json!({"type": "function_call", "call_id": id, "name": name, "arguments": text})
            }
            Self::Messages => json!({"type": "tool_use", "id": id, "name": name, "input": object}),
        }
    }
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": if text.trim().is_empty() { BLANK } else { text }})
}

/// OpenAI's results have no flag for an error.
fn flagged(result: &ToolResult) -> String {
    format!(
        "{}{}",
        if result.is_error { "Error: " } else { "" },
        json_text(&result.content)
    )
}

/// Anthropic wants all the results of a step in one message.
fn merged(messages: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut merged: Vec<Value> = Vec::new();
    for mut message in messages {
        let last = merged
            .last_mut()
            .filter(|last| last["role"] == message["role"]);
        match (
            last.and_then(|last| last["content"].as_array_mut()),
            message["content"].as_array_mut(),
        ) {
            (Some(earlier), Some(blocks)) => earlier.append(blocks),
            _ => merged.push(message),
        }
    }
    merged
}

pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, field| !field.is_null());
    }
    object
}
