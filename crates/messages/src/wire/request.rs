//! What the APIs' requests have in common, both to write them and to read them.

use serde::Deserialize;
use serde_json::{Value, json};

use super::format::RequestOptions;
use super::values::{items, without_nulls};
use super::{Api, Raw, Reader};
use crate::{Message, Reply, Request, ToolCall, ToolSpec};

/// Adds the model, the tools and the wish for a stream to `body`, and drops its null fields.
pub(super) fn finish(mut body: Value, tools: Vec<Value>, options: RequestOptions<'_>) -> Value {
    body["model"] = options.model.into();
    if !tools.is_empty() {
        body["tools"] = tools.into();
    }
    if options.stream {
        body["stream"] = true.into();
    }
    without_nulls(body)
}

/// The system prompt, unless it is empty.
pub(super) fn system_prompt(request: Request<'_>) -> Option<&str> {
    Some(request.instructions).filter(|text| !text.is_empty())
}

/// The reply as `api` sent it, reasoning and all, if that is where it came from.
pub(super) fn native(reply: &Reply, api: Api) -> Option<Vec<Value>> {
    match &reply.native {
        Some((source, echo)) if *source == api => Some(echo.clone()),
        _ => None,
    }
}

/// A call's arguments, or an empty object if they cannot be read.
pub(super) fn arguments_object(call: &ToolCall) -> Value {
    call.arguments.object().cloned().unwrap_or(json!({}))
}

/// The field of a request that holds the conversation.
pub(super) fn conversation_field(json: &str) -> Result<Raw<'_>, String> {
    #[derive(Deserialize)]
    struct Body<'a> {
        #[serde(borrow, alias = "input")]
        messages: Raw<'a>,
    }
    let body: Body<'_> = serde_json::from_str(json).map_err(|cause| cause.to_string())?;
    Ok(body.messages)
}

pub(super) fn read_messages(list: Raw<'_>) -> Result<Vec<Message>, String> {
    let mut reader = Reader::of_request();
    reader.list(list)?;
    Ok(reader.without_unfinished_hosted_calls())
}

pub(super) fn read_instructions(body: &Value) -> String {
    let mut prompts = vec![&body["system"], &body["instructions"]];
    for message in items(&body["messages"]).iter().chain(items(&body["input"])) {
        if message["role"] == "system" || message["role"] == "developer" {
            prompts.push(&message["content"]);
        }
    }
    let texts: Vec<_> = prompts.into_iter().filter_map(prompt_text).collect();
    texts.join("\n\n")
}

/// The text of a system prompt, which may be written as blocks or parts, if it has any.
pub fn prompt_text(prompt: &Value) -> Option<String> {
    match prompt {
        Value::String(text) => Some(text.clone()),
        Value::Array(blocks) => {
            let texts: Vec<_> = blocks.iter().filter_map(prompt_text).collect();
            (!texts.is_empty()).then(|| texts.join("\n\n"))
        }
        Value::Object(block) => {
            let mut keys = ["text", "content", "parts"].into_iter();
            keys.find_map(|key| prompt_text(block.get(key)?))
        }
        _ => None,
    }
}

pub(super) fn read_tools(body: &Value) -> Vec<ToolSpec> {
    // Chat Completions once called them `functions`.
    let offered = items(&body["tools"])
        .iter()
        .chain(items(&body["functions"]));
    offered.filter_map(read_tool).collect()
}

/// A tool's definition in OpenAI's or Anthropic's form. It is `None` for a tool without a name, such
/// as one that the provider runs itself.
pub fn read_tool(offered: &Value) -> Option<ToolSpec> {
    let inner = offered.get("function").or(offered.get("custom"));
    let tool = inner.unwrap_or(offered);
    let parameters = match tool.get("input_schema").or(tool.get("parameters")) {
        Some(schema) => schema.clone(),
        // A custom tool takes free text.
        None if offered["type"] == "custom" => json!({"properties": {"input": {"type": "string"}}}),
        None => Value::Null,
    };
    Some(ToolSpec {
        name: tool["name"].as_str()?.to_owned(),
        description: tool["description"].as_str().unwrap_or_default().to_owned(),
        parameters,
    })
}
