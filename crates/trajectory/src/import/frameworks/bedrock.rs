//! Amazon Bedrock's Converse API, in which a block is an object with one key that names its kind.

use dryturn_messages::wire::{Object, Raw};
use serde::Deserialize;
use serde_json::Value;

use super::conversation::{Conversation, Role};
use super::fields::{arguments, skip_beside, text, value};
use super::usage::usage_with_cache_apart;
use crate::import::builder::Builder;
use crate::import::items::Items;
use crate::import::source::Source;
use crate::import::{message_list, prompts};
use crate::{CallStatus, Record};

pub(in crate::import) const MESSAGES: Source = Source::Messages { recognises, read };
pub(in crate::import) const EXCHANGE: Source = Source::Document {
    recognises: is_exchange,
    read: read_exchange,
};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    role: Role,
    content: Vec<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct Block<'a> {
    text: Option<Raw<'a>>,
    tool_use: Option<Raw<'a>>,
    tool_result: Option<Raw<'a>>,
    citations_content: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct ToolUse<'a> {
    tool_use_id: Option<Raw<'a>>,
    name: String,
    input: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct ToolResult<'a> {
    tool_use_id: Option<Raw<'a>>,
    content: Option<Raw<'a>>,
    status: Option<String>,
}

/// Text that comes with its sources.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Cited<'a> {
    #[serde(default)]
    content: Vec<Raw<'a>>,
}

/// A request, a response, or both in one object.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all = "camelCase")]
struct Exchange<'a> {
    #[serde(default)]
    messages: Vec<Raw<'a>>,
    tool_config: Option<Raw<'a>>,
    output: Option<Output<'a>>,
    stop_reason: Option<String>,
    usage: Option<Raw<'a>>,
    response: Option<Box<Exchange<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Output<'a> {
    message: Raw<'a>,
}

fn is_exchange(object: &Object<'_>) -> bool {
    let has_settings = object.has("toolConfig") || object.has("inferenceConfig");
    let is_response = |object: &Object<'_>| object.has("stopReason") && object.has("output");
    let response = object
        .get("response")
        .and_then(|response| Object::read(response).ok());
    (object.has("messages") && has_settings) || is_response(response.as_ref().unwrap_or(object))
}

fn read_exchange(raw: Raw<'_>) -> Result<Vec<Record>, String> {
    let mut exchange: Exchange<'_> = raw.read_whole()?;
    let mut builder = Builder::default();
    prompts::add_from_request(&Object::read(raw)?, &mut builder);
    if let Some(config) = exchange.tool_config {
        config.skip()?;
        if let Some(names) = tool_names(config) {
            builder.tools(names);
        }
    }
    let mut messages = Vec::new();
    loop {
        messages.extend(exchange.messages);
        messages.extend(exchange.output.map(|output| output.message));
        match exchange.response {
            Some(response) => exchange = *response,
            None => break,
        }
    }
    let reply_count = messages
        .iter()
        .filter(|&&message| is_reply(message))
        .count();
    message_list::add(&Items::new("message", messages), &mut builder)?;
    if builder.is_empty() {
        return Err("it holds no messages".to_owned());
    }
    builder.take_as_whole_request();
    builder.stop(&exchange.stop_reason.unwrap_or_default());
    // The counts are of the last reply alone.
    if reply_count == 1
        && let Some(usage) = exchange.usage.and_then(usage_with_cache_apart)
    {
        builder.total_usage(usage);
    }
    Ok(vec![builder.finish()])
}

fn is_reply(message: Raw<'_>) -> bool {
    message
        .read::<Message<'_>>()
        .is_ok_and(|message| message.role == Role::Assistant)
}

fn tool_names(config: Raw<'_>) -> Option<Vec<String>> {
    let config = config.value();
    let tools = config["tools"].as_array()?.iter();
    let specs = tools.filter_map(|tool| tool.get("toolSpec").or(tool.get("systemTool")));
    specs
        .map(|spec| Some(spec["name"].as_str()?.to_owned()))
        .collect()
}

fn recognises(message: &Object<'_>) -> bool {
    let kinds = [
        "toolUse",
        "toolResult",
        "reasoningContent",
        "citationsContent",
    ];
    let blocks = message.objects("content");
    blocks
        .iter()
        .any(|block| kinds.iter().any(|kind| block.has(kind)))
}

fn read(messages: &Items<'_>, builder: &mut Builder) -> Result<(), String> {
    Conversation::read(messages, builder, read_message)
}

fn read_message(conversation: &mut Conversation, raw: Raw<'_>) -> Result<(), String> {
    let message: Message<'_> = raw.read_whole()?;
    conversation.begin_message(message.role);
    Items::new("block", message.content).each(|block| read_block(conversation, block))
}

fn read_block(conversation: &mut Conversation, raw: Raw<'_>) -> Result<(), String> {
    let block: Block<'_> = raw.read_whole()?;
    conversation.text(&text(block.text));
    if let Some(cited) = block.citations_content {
        for piece in cited.read_whole::<Cited<'_>>()?.content {
            conversation.text(&text(piece.read_whole::<Block<'_>>()?.text));
        }
    }
    if let Some(call) = block.tool_use {
        let call: ToolUse<'_> = call.read_whole()?;
        conversation.call(&text(call.tool_use_id), &call.name, arguments(call.input))?;
    }
    if let Some(result) = block.tool_result {
        let result: ToolResult<'_> = result.read_whole()?;
        let status = match result.status.as_deref() {
            None | Some("success") => CallStatus::Ran,
            Some(_) => CallStatus::Failed,
        };
        skip_beside(result.content, &["text", "json"])?;
        let content = content_of(result.content);
        conversation.result(&text(result.tool_use_id), content, status)?;
        conversation.end_reply();
    }
    Ok(())
}

/// A result that is one block of text or JSON is what that block holds.
fn content_of(blocks: Option<Raw<'_>>) -> Value {
    let blocks = value(blocks);
    if let Some([block]) = blocks.as_array().map(Vec::as_slice)
        && let Some(content) = block.get("json").or(block.get("text"))
    {
        return content.clone();
    }
    blocks
}
