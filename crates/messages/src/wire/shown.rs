//! All the text that a request's body shows a model, in any API's format.
//!
//! Every string counts unless it is known to be a part of the protocol, so that a field which we
//! have never heard of cannot hide anything.

use serde_json::{Map, Value};

use super::values::items;

/// Fields of a body that are for the provider, and not for its model.
const SETTINGS: &[&str] = &[
    "model",
    "metadata",
    "user",
    "safety_identifier",
    "prompt_cache_key",
    "previous_response_id",
    "include",
    "service_tier",
    "labels",
];

/// Fields, at any depth, whose text is a part of the protocol or is opaque.
const PROTOCOL: &[&str] = &[
    "role",
    "type",
    "status",
    "id",
    "call_id",
    "tool_call_id",
    "tool_use_id",
    "signature",
    "thoughtSignature",
    "thought_signature",
    "encrypted_content",
];

/// Fields whose objects are a tool's or a schema's own data, so that their keys are shown too.
const DATA: &[&str] = &[
    "arguments",
    "args",
    "input",
    "response",
    "json",
    "parameters",
    "parametersJsonSchema",
    "parameters_json_schema",
    "input_schema",
    "schema",
    "responseSchema",
    "responseJsonSchema",
];

/// Where a part says what type it is. All but the first are frameworks' own.
const KIND_KEYS: &[&str] = &["type", "$type", "kind", "block_type"];

/// Types of parts that are not text, or that stand for something which the provider holds.
const UNREADABLE_TYPES: &[&str] = &[
    "image",
    "image_url",
    "input_image",
    "image-url",
    "audio",
    "input_audio",
    "audio-url",
    "video",
    "video_url",
    "video-url",
    "file",
    "input_file",
    "document",
    "document-url",
    "binary",
    "blob",
    "data",
    "hosted_file",
    "uri",
    "computer_screenshot",
    "container_upload",
    "item_reference",
    "compaction",
];

/// Gemini and Bedrock name a part's kind by its key.
const UNREADABLE_KEYS: &[&str] = &[
    "inlineData",
    "inline_data",
    "fileData",
    "file_data",
    "image",
    "images",
    "document",
    "video",
    "audio",
];

/// Fields of a body that name text which the provider holds.
const STORED: &[&str] = &["prompt", "conversation", "cachedContent", "cached_content"];

/// One thing that a model is shown.
#[derive(Clone, Copy, Debug)]
pub enum Shown<'a> {
    /// Text.
    Text(&'a str),
    /// A call's arguments, a result or a schema.
    Data(&'a Value),
    /// Something that cannot be read as text, by the name that the body has for it.
    Unreadable(&'a str),
}

/// Gives `each` all that the request `body` shows a model.
pub fn shown_in_request(body: &Value, each: &mut impl FnMut(Shown<'_>)) {
    for (key, value) in body.as_object().into_iter().flatten() {
        if STORED.contains(&key.as_str()) && !value.is_null() {
            each(Shown::Unreadable(key));
        }
        if !SETTINGS.contains(&key.as_str()) {
            shown_in(value, each);
        }
    }
}

/// Gives `each` all that a message, or any other piece of a request, shows a model.
pub fn shown_in(value: &Value, each: &mut impl FnMut(Shown<'_>)) {
    match value {
        Value::String(text) => each(Shown::Text(text)),
        Value::Array(parts) => {
            for part in parts {
                shown_in(part, each);
            }
            // A model reads the parts of one message as one text.
            let texts = items(value).iter().filter_map(|part| part["text"].as_str());
            if texts.clone().nth(1).is_some() {
                each(Shown::Text(&texts.collect::<String>()));
            }
        }
        Value::Object(fields) => {
            let kind = KIND_KEYS.iter().find_map(|key| value[key].as_str());
            let kind = kind.unwrap_or_default();
            let is_plain_document = value["source"]["type"] == "text";
            if UNREADABLE_TYPES.contains(&kind) && !is_plain_document {
                each(Shown::Unreadable(kind));
            } else {
                shown_in_fields(fields, each);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn shown_in_fields(fields: &Map<String, Value>, each: &mut impl FnMut(Shown<'_>)) {
    for (key, value) in fields {
        let key = key.as_str();
        if value.is_null() || (value.is_string() && PROTOCOL.contains(&key)) {
            continue;
        }
        if UNREADABLE_KEYS.contains(&key) {
            each(Shown::Unreadable(key));
        } else if is_data(key, value) {
            each(Shown::Data(value));
        } else {
            shown_in(value, each);
        }
    }
}

fn is_data(key: &str, value: &Value) -> bool {
    let is_bare_result = matches!(key, "content" | "output" | "result")
        && value["type"].is_null()
        && value["parts"].is_null();
    value.is_object() && (DATA.contains(&key) || is_bare_result)
}
