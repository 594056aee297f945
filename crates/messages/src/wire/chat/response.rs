//! Chat Completions responses.

use serde_json::{Value, json};

use super::request::assistant_messages;
use super::usage;
use crate::wire::format::{NewId, Summary};
use crate::wire::openai::custom_input;
use crate::wire::response::{raw_field, refuse_unknown_types};
use crate::wire::values::{items, take, without_nulls};
use crate::wire::{Incoming, Raw, Reader};
use crate::{Message, Reply, Stop};

/// The types of part in a reply's content, which some servers give as a list.
const CONTENT_PARTS: [&str; 6] = [
    "text",
    "refusal",
    "thinking",
    "reasoning",
    "reference",
    "image_url",
];

pub(super) fn write(request: &Incoming, reply: &Reply) -> Value {
    let mut message = assistant_messages(reply).remove(0);
    if reply.stop == Stop::Refused {
        message["refusal"] = message["content"].take();
    } else if !reply.calls.is_empty() && message["content"] == "" {
        message["content"] = Value::Null;
    }
    write_calls_as_offered(&mut message, reply, &request.body);
    let finish_reason = match reply.stop {
        Stop::CutOff => "length",
        _ if message["function_call"].is_object() => "function_call",
        _ if reply.calls.is_empty() => "stop",
        _ => "tool_calls",
    };
    let response = json!({
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": usage::write(reply.usage.unwrap_or_default()),
    });
    request.identify(response, reply)
}

/// Rewrites the calls to custom tools, and a call to one of a request's older `functions`.
fn write_calls_as_offered(message: &mut Value, reply: &Reply, request: &Value) {
    let Some(Value::Array(written)) = message.get_mut("tool_calls") else {
        return;
    };
    for (written, call) in written.iter_mut().zip(&reply.calls) {
        let is_custom = |tool: &Value| tool["custom"]["name"] == call.name;
        if items(&request["tools"]).iter().any(is_custom) {
            let custom = json!({"name": call.name, "input": custom_input(call)});
            *written = json!({"id": call.id, "type": "custom", "custom": custom});
        }
    }
    if request["functions"].is_array()
        && let [only] = written.as_mut_slice()
    {
        message["function_call"] = only["function"].take();
        message["tool_calls"] = Value::Null;
    }
}

pub(super) fn read_summary(body: &Value) -> Option<Summary<'_>> {
    let choice = &body["choices"][0];
    if !choice["message"].is_object() {
        return None;
    }
    Some(Summary {
        stop_reason: &choice["finish_reason"],
        usage: &body["usage"],
        model: &body["model"],
    })
}

/// The first choice is the reply. A call in any other is an error, since no check would see it.
pub(super) fn read_output(json: &str, reader: &mut Reader) -> Result<(), String> {
    let choices: Vec<Raw<'_>> = raw_field(json, "choices")?.read()?;
    for (index, choice) in choices.into_iter().enumerate() {
        if index == 0 {
            read_choice(choice, reader)?;
        } else {
            refuse_calls(choice).map_err(|why| format!("choice {}: {why}", index + 1))?;
        }
    }
    Ok(())
}

fn read_choice(choice: Raw<'_>, reader: &mut Reader) -> Result<(), String> {
    refuse_unknown_types(items(&choice.value()["message"]["content"]), |kind| {
        CONTENT_PARTS.contains(&kind)
    })?;
    reader.entries(&[choice])
}

fn refuse_calls(choice: Raw<'_>) -> Result<(), String> {
    let mut reader = Reader::of_replies();
    read_choice(choice, &mut reader)?;
    for message in &reader.messages {
        if let Message::Assistant(reply) = message
            && !(reply.calls.is_empty() && reply.hosted_calls.is_empty())
        {
            return Err("it has a tool call, and only the first choice is read".to_owned());
        }
    }
    Ok(())
}

pub(super) fn echo(mut body: Value, new_ids: &[NewId]) -> Option<Vec<Value>> {
    let mut message = take(&mut body, "/choices/0/message");
    for NewId { position, id } in new_ids {
        let call = message.get_mut("tool_calls")?.get_mut(position)?;
        call.as_object_mut()?
            .insert("id".to_owned(), id.as_str().into());
    }
    let is_empty_list = |field: &Value| field.as_array().is_some_and(Vec::is_empty);
    let fields = message.as_object_mut()?;
    fields.retain(|key, field| key != "annotations" && !is_empty_list(field));
    message["role"] = "assistant".into();
    Some(vec![without_nulls(message)])
}
