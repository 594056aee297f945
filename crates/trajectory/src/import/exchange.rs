//! A request to a provider, its response, or both in one object.

use dryturn_messages::wire::{Raw, Reader, read_usage};
use dryturn_messages::{Message, Usage};
use serde_json::Value;

use super::builder::Builder;
use super::document::Document;
use crate::Record;

/// Where a tool's definition may have its name. The empty pointer is for a tool that is only a name.
const TOOL_NAME_POINTERS: [&str; 5] = ["/function/name", "/custom/name", "/name", "/type", ""];

/// The run in a request, with the response if the same object holds one.
pub(super) fn read_request(document: &Document<'_>) -> Result<Record, String> {
    let mut reader = Reader::default();
    add_request(&mut reader, document)?;
    let request_length = reader.messages.len();
    add_response(&mut reader, document)?;
    let has_response = reader.messages.len() > request_length;

    let mut record = Builder::record_of(reader.messages);
    // Beside a response, `usage` is that reply's. Without one, it is the whole run's.
    if !has_response && record.trajectory.usage.is_none() {
        record.trajectory.usage = usage(document);
    }
    record.tools = document.tools.and_then(|tools| tool_names(&tools.value()));
    Ok(record)
}

/// The messages of a response that stands alone.
pub(super) fn read_response(document: &Document<'_>) -> Result<Vec<Message>, String> {
    let mut reader = Reader::default();
    add_response(&mut reader, document)?;
    Ok(reader.messages)
}

fn add_request(reader: &mut Reader, document: &Document<'_>) -> Result<(), String> {
    if let Some(messages) = document.messages {
        return reader.list(messages);
    }
    let Some(input) = document.input else {
        return Ok(());
    };
    let Some(text) = input.text() else {
        return reader.list(input);
    };
    // Otherwise any object with an `input` would pass for a run that called nothing.
    if !document.output.is_some_and(Raw::is_list) {
        return Err("it has an `input`, but no messages and no list under `output`".to_owned());
    }
    reader.messages.push(Message::User(text.into_owned()));
    Ok(())
}

/// Adds the response, if there is one. It fails if there is still no message after that.
fn add_response(reader: &mut Reader, document: &Document<'_>) -> Result<(), String> {
    let start = reader.messages.len();
    if let Some([first_choice, ..]) = document.choices.as_deref() {
        reader.entry(*first_choice)?;
    } else if let Some(output) = document.output
        && output.is_list()
    {
        reader.list(output)?;
    }
    if reader.messages.is_empty() {
        return Err("it holds no messages".to_owned());
    }
    if reader.messages.len() > start {
        let status = document.status.map(Raw::text_or_json).unwrap_or_default();
        reader.conclude(start, usage(document), &status);
    }
    Ok(())
}

fn usage(document: &Document<'_>) -> Option<Usage> {
    read_usage(&document.usage?.value())
}

/// The names of the tools on offer, if there are some and every one has a name.
fn tool_names(tools: &Value) -> Option<Vec<String>> {
    let tools = tools.as_array()?;
    if tools.is_empty() {
        return None;
    }
    tools.iter().map(tool_name).collect()
}

fn tool_name(tool: &Value) -> Option<String> {
    TOOL_NAME_POINTERS
        .iter()
        .find_map(|pointer| tool.pointer(pointer)?.as_str())
        .map(str::to_owned)
}
