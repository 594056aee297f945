//! LlamaIndex's chat messages, whose content is a list of `blocks`.

use std::collections::HashSet;

use dryturn_messages::ToolCall;
use dryturn_messages::wire::{Object, Raw};
use serde::Deserialize;
use serde_json::Value;

use super::conversation::{Conversation, Role};
use super::fields::{arguments, text, value};
use crate::CallStatus;
use crate::import::builder::Builder;
use crate::import::items::Items;
use crate::import::source::Source;

pub(in crate::import) const MESSAGES: Source = Source::Messages { recognises, read };

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    role: Role,
    blocks: Raw<'a>,
    additional_kwargs: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct AdditionalKwargs<'a> {
    tool_call_id: Option<Raw<'a>>,
    /// The calls in the provider's format. Older versions have them only here.
    tool_calls: Option<Vec<Raw<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Block<'a> {
    block_type: String,
    text: Option<Raw<'a>>,
    /// The block inside a citation.
    cited_content: Option<Raw<'a>>,
    tool_call_id: Option<Raw<'a>>,
    tool_name: Option<String>,
    tool_kwargs: Option<Raw<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct ListedCall<'a> {
    #[serde(alias = "toolUseId")]
    id: Option<Raw<'a>>,
    name: Option<String>,
    #[serde(alias = "input", alias = "args")]
    arguments: Option<Raw<'a>>,
    function: Option<Raw<'a>>,
    #[serde(rename = "type")]
    _type: Option<Raw<'a>>,
}

fn recognises(message: &Object<'_>) -> bool {
    let has_block_type = |block: &Object<'_>| block.has("block_type");
    let has_blocks = message.has("role") && message.has("blocks");
    has_blocks
        && (message.has("additional_kwargs")
            || message.objects("blocks").iter().any(has_block_type))
}

fn read(messages: &Items<'_>, builder: &mut Builder) -> Result<(), String> {
    Conversation::read(messages, builder, read_message)
}

fn read_message(conversation: &mut Conversation, raw: Raw<'_>) -> Result<(), String> {
    let message: Message<'_> = raw.read_whole()?;
    let kwargs = match message.additional_kwargs {
        Some(kwargs) => kwargs.read_whole()?,
        None => AdditionalKwargs::default(),
    };
    conversation.begin_message(message.role);
    let blocks: Vec<_> = message.blocks.read()?;
    let mut in_blocks = HashSet::new();
    Items::new("block", blocks).each(|block| read_block(conversation, block, &mut in_blocks))?;
    Items::new("call", kwargs.tool_calls.unwrap_or_default()).each(|listed| {
        let call = listed_call(listed)?;
        if in_blocks.contains(&(call.id.clone(), call.name.clone())) {
            return Ok(());
        }
        conversation.call(&call.id, &call.name, call.arguments)
    })?;
    if message.role == Role::Tool {
        // LlamaIndex does not record whether a tool failed.
        let content = content_of(message.blocks);
        conversation.result(&text(kwargs.tool_call_id), content, CallStatus::Ran)?;
    }
    Ok(())
}

/// Reads a block, and notes the id and name of its call in `calls`.
fn read_block(
    conversation: &mut Conversation,
    raw: Raw<'_>,
    calls: &mut HashSet<(String, String)>,
) -> Result<(), String> {
    let block: Block<'_> = raw.read_whole()?;
    match block.block_type.as_str() {
        "text" => conversation.text(&text(block.text)),
        "citation" => {
            let cited = value(block.cited_content);
            conversation.text(cited["text"].as_str().unwrap_or_default());
        }
        "tool_call" => {
            let name = block.tool_name.unwrap_or_default();
            let given = arguments(block.tool_kwargs);
            let id = text(block.tool_call_id).into_owned();
            conversation.call(&id, &name, given)?;
            calls.insert((id, name));
        }
        _ => raw.skip()?,
    }
    Ok(())
}

fn listed_call(raw: Raw<'_>) -> Result<ToolCall, String> {
    let call: ListedCall<'_> = raw.read_whole()?;
    let id = text(call.id);
    let function = match call.function {
        Some(function) => function.read_whole()?,
        None => call,
    };
    let name = function.name.unwrap_or_default();
    Ok(ToolCall::new(id, name, arguments(function.arguments)))
}

/// A result that is one block of text is that text.
fn content_of(blocks: Raw<'_>) -> Value {
    let blocks = blocks.value();
    match blocks.as_array().map(Vec::as_slice) {
        Some([block]) if block["block_type"] == "text" => block["text"].clone(),
        _ => blocks,
    }
}
