//! A request to a provider, its response, or both in one object.

use dryturn_messages::Reply;
use dryturn_messages::wire::{Object, Raw, Reader};
use serde_json::Value;

use super::builder::Builder;
use super::items::Items;
use super::response::{Response, first_of};
use super::{message_list, prompts};
use crate::{CallStatus, Record};

/// Where a request may have its messages, or the whole request in turn.
const REQUEST_KEYS: [&str; 3] = ["messages", "input", "request"];
/// Where a tool's definition may have its name. The empty pointer is for a tool that is only a name.
const TOOL_NAME_POINTERS: [&str; 5] = ["/function/name", "/custom/name", "/name", "/type", ""];

/// The run in a request, with the response if the same object holds one.
pub(super) fn read_request(object: &Object<'_>) -> Result<Record, String> {
    let response = Response::read(object)?;
    let mut builder = Builder::default();
    let request_key = add_request(object, &response, &mut builder)?;
    // A row of a dataset or an experiment has the calls that should have been made under `expected`.
    object.skip_except(&[request_key, response.key, "expected"])?;

    let first_step = builder.step_count();
    message_list::add(
        &Items::new("reply", response.messages.clone()),
        &mut builder,
    )?;
    if let Some(text) = &response.text {
        builder.reply(Reply::text(text));
    }
    if builder.is_empty() {
        return Err("it holds no messages".to_owned());
    }
    // Beside a response, `usage` is that reply's. Without one, it is the whole run's.
    if builder.step_count() == first_step {
        builder.total_usage(response.usage);
    } else if let Some(usage) = response.usage {
        builder.usage_since(first_step, usage);
    }
    response.end_turn(&mut builder);
    if object
        .get("__interrupt__")
        .is_some_and(|pauses| pauses.value() != Value::Array(Vec::new()))
    {
        pause(&mut builder);
    }
    Ok(builder.finish())
}

/// Parks the turn of a LangGraph state that was interrupted. A graph can pause before a tool or
/// inside it, so the last step's open calls are in doubt.
fn pause(builder: &mut Builder) {
    builder.park_turn();
    let steps = builder.step_count();
    for call in builder.calls_mut() {
        if call.step + 1 == steps && call.status == CallStatus::Unknown {
            call.status = CallStatus::InDoubt;
        }
    }
}

/// Adds the messages of a response that stands alone.
pub(super) fn add_response(object: &Object<'_>, reader: &mut Reader) -> Result<(), String> {
    let response = Response::read(object)?;
    object.skip_except(&[response.key])?;
    let start = reader.messages.len();
    reader.entries(&response.messages)?;
    if reader.messages.len() == start {
        return Err("it holds no messages".to_owned());
    }
    let stop = if response.error.is_some() {
        "error"
    } else {
        &response.status
    };
    reader.conclude(start, response.usage, stop);
    Ok(())
}

/// Adds what the model was shown, and gives the key under which that was.
fn add_request(
    object: &Object<'_>,
    response: &Response<'_>,
    builder: &mut Builder,
) -> Result<&'static str, String> {
    let (key, request) = first_of(object, &REQUEST_KEYS).ok_or("it holds no messages")?;
    if !request.is_object() {
        add_prompt(object, request, response, builder)?;
        return Ok(key);
    }
    let body = Object::read(request)?;
    let (inner_key, prompt) =
        first_of(&body, &REQUEST_KEYS).ok_or_else(|| format!("its `{key}` holds no messages"))?;
    body.skip_except(&[inner_key])?;
    add_prompt(&body, prompt, response, builder)?;
    Ok(key)
}

/// `prompt` is the messages of `body`, or the text of one.
fn add_prompt(
    body: &Object<'_>,
    prompt: Raw<'_>,
    response: &Response<'_>,
    builder: &mut Builder,
) -> Result<(), String> {
    builder.tools(
        body.get("tools")
            .and_then(|tools| tool_names(&tools.value())),
    );
    prompts::add_from_request(body, builder);
    add_messages(body, prompt, response, builder)?;
    if body.has("model") {
        builder.take_as_whole_request();
    }
    Ok(())
}

fn add_messages(
    body: &Object<'_>,
    prompt: Raw<'_>,
    response: &Response<'_>,
    builder: &mut Builder,
) -> Result<(), String> {
    if let Some(text) = prompt.text() {
        // Otherwise any object with an `input` would pass for a run that called nothing.
        if response.messages.is_empty() {
            return Err("it has an `input`, but no messages and no list under `output`".to_owned());
        }
        // A logger may have made text of a list of messages.
        prompt.skip()?;
        builder.user(text);
        return Ok(());
    }
    let mut messages: Vec<Raw<'_>> = prompt.read()?;
    // Some logs add the reply to the conversation, and also keep it apart.
    if let [reply] = response.messages[..] {
        messages.pop_if(|last| last.value() == reply.value());
    }
    let outcome = message_list::add(&Items::new("message", messages), builder);
    if body.has("previous_response_id") {
        return outcome.map_err(|why| {
            format!(
                "{why}. The request continues from `previous_response_id`, so the provider has its \
                 earlier calls: log the items of every request and response as one list"
            )
        });
    }
    outcome
}

/// The names of the tools on offer, if there are some and every one has a name.
fn tool_names(tools: &Value) -> Option<Vec<String>> {
    let tools = tools.as_array()?;
    if tools.is_empty() {
        return None;
    }
    let mut names = Vec::new();
    for tool in tools {
        match tool["type"].as_str() {
            Some("namespace") => names.extend(tool_names(&tool["tools"])?),
            Some("computer_use_preview") => names.push("computer".to_owned()),
            Some(kind) if kind.starts_with("web_search") => names.push("web_search".to_owned()),
            _ => names.push(tool_name(tool)?),
        }
    }
    Some(names)
}

fn tool_name(tool: &Value) -> Option<String> {
    TOOL_NAME_POINTERS
        .iter()
        .find_map(|pointer| tool.pointer(pointer)?.as_str())
        .map(str::to_owned)
}
