//! Gemini's requests, contents and responses, with names in camelCase or snake_case.

use dryturn_messages::wire::{GeminiReader, Object, Raw};

use super::builder::Builder;
use super::items::Items;
use super::prompts;
use super::source::Source;
use crate::Record;

/// A request, perhaps with its response in the same object.
pub(super) const REQUEST: Source = Source::Document {
    recognises: |object| object.has("contents") && !object.has("role") && !object.has("type"),
    read: read_request,
};

/// Contents, responses and the chunks of streams.
pub(super) const MESSAGES: Source = Source::Messages {
    recognises: |item| is_response(item) || is_content(item),
    read: read_messages,
};

/// The keys of a response that `GeminiReader` reads.
const RESPONSE_KEYS: [&str; 5] = [
    "candidates",
    "promptFeedback",
    "prompt_feedback",
    "usageMetadata",
    "usage_metadata",
];

/// Where Google's SDKs keep the conversation in which they called functions themselves.
const HISTORY_KEYS: [&str; 2] = [
    "automaticFunctionCallingHistory",
    "automatic_function_calling_history",
];

/// Keys that only Gemini's parts have.
const PART_KEYS: [&str; 6] = [
    "functionCall",
    "function_call",
    "functionResponse",
    "function_response",
    "executableCode",
    "executable_code",
];

fn is_response(object: &Object<'_>) -> bool {
    object.get("candidates").is_some_and(Raw::is_list)
        || object.has("promptFeedback")
        || object.has("prompt_feedback")
}

fn is_content(object: &Object<'_>) -> bool {
    if !object.has("parts") {
        return false;
    }
    let is_geminis = |part: &Object<'_>| PART_KEYS.iter().any(|key| part.has(key));
    let parts = object.objects("parts");
    let has_typed_parts = parts.iter().any(|part| part.has("type"));
    let is_from_model = object.text("role").is_some_and(|role| role == "model");
    !has_typed_parts && (is_from_model || parts.iter().any(is_geminis))
}

fn read_request(raw: Raw<'_>) -> Result<Vec<Record>, String> {
    let request = Object::read(raw)?;
    let mut reader = GeminiReader::default();
    if let Some(contents) = request.get("contents") {
        reader.contents(contents)?;
    }
    reader.end_reply();
    if is_response(&request) {
        reader.response(raw)?;
    }
    if let Some(response) = request.get("response") {
        add_response(&mut reader, &Object::read(response)?)
            .map_err(|why| format!("`response`: {why}"))?;
    }
    request.skip_except(&[&RESPONSE_KEYS[..], &["contents", "response"]].concat())?;
    // Otherwise any object with a text under `contents` would pass for a run that called nothing.
    let is_only_text = request.text("contents").is_some() && reader.messages.len() == 1;
    if reader.messages.is_empty() || is_only_text {
        return Err("it has `contents`, but no list of messages and no response".to_owned());
    }
    let mut builder = Builder::default();
    prompts::add_from_request(&request, &mut builder);
    // Google's SDKs have both under `config`.
    if let Some(config) = request.get("config").and_then(|it| Object::read(it).ok()) {
        prompts::add_from_request(&config, &mut builder);
    }
    builder.push_all(reader.messages)?;
    builder.take_as_whole_request();
    builder.tools(tool_names(&request));
    Ok(vec![builder.finish()])
}

fn read_messages(items: &Items<'_>, builder: &mut Builder) -> Result<(), String> {
    let mut reader = GeminiReader::default();
    let mut chunks = 0;
    items.each(|item| match Object::read(item) {
        Ok(object) if RESPONSE_KEYS.iter().any(|key| object.has(key)) => {
            chunks += 1;
            add_response(&mut reader, &object)
        }
        _ => {
            chunks = 0;
            reader.content(item, "user")
        }
    })?;
    // A stream that only stops is not a short answer.
    if chunks > 1 {
        reader.cut_off();
    }
    builder.push_all(reader.messages)
}

fn add_response(reader: &mut GeminiReader, response: &Object<'_>) -> Result<(), String> {
    let mut read_keys = RESPONSE_KEYS.to_vec();
    for key in HISTORY_KEYS {
        // After other messages it may repeat their calls, so the guard refuses any that it has.
        if let Some(history) = response.get(key)
            && reader.messages.is_empty()
        {
            reader.contents(history)?;
            read_keys.push(key);
        }
    }
    // The SDK's `parsed` is the answer again.
    read_keys.push("parsed");
    response.skip_except(&read_keys)?;
    reader.response(response.raw())
}

/// The names of the tools on offer, if there are some and they are all functions.
fn tool_names(request: &Object<'_>) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for tool in request.objects("tools") {
        for (key, _) in tool.fields() {
            if key != "functionDeclarations" && key != "function_declarations" {
                return None;
            }
            for declared in tool.objects(key) {
                names.push(declared.text("name")?.into_owned());
            }
        }
    }
    if names.is_empty() { None } else { Some(names) }
}
