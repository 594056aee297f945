//! What OpenAI's two APIs, Chat Completions and Responses, share.

use serde_json::Value;

use super::request::arguments_object;
use super::schema::{ENFORCED_KEYWORDS, describes_object};
use super::values::items;
use crate::{Arguments, ToolCall, ToolResult, json_text};

/// A call's arguments as text. Text that could not be read goes back as the model wrote it.
pub(super) fn arguments_text(call: &ToolCall) -> String {
    match &call.arguments {
        Arguments::Unreadable(text) => text.clone(),
        _ => arguments_object(call).to_string(),
    }
}

/// A result as text. There is no flag for an error, so the text says so.
pub(super) fn result_text(result: &ToolResult) -> String {
    let prefix = if result.is_error { "Error: " } else { "" };
    format!("{prefix}{}", json_text(&result.content))
}

/// Whether strict mode takes `schema`: every object is closed, and requires all its fields.
pub(super) fn is_strict(schema: &Value) -> bool {
    let Some(keywords) = schema.as_object() else {
        return false;
    };
    let has_type = ["type", "anyOf", "$ref"]
        .iter()
        .any(|key| keywords.contains_key(*key));
    let is_supported = |key: &String| ENFORCED_KEYWORDS.contains(&key.as_str()) && key != "allOf";
    if !has_type || !keywords.keys().all(is_supported) {
        return false;
    }
    if describes_object(schema) && !has_fixed_fields(schema) {
        return false;
    }
    subschemas(schema).into_iter().all(is_strict)
}

fn has_fixed_fields(schema: &Value) -> bool {
    let is_required = |name: &String| {
        items(&schema["required"])
            .iter()
            .any(|listed| listed == name)
    };
    let properties = schema["properties"].as_object();
    schema["additionalProperties"] == false
        && properties.is_none_or(|properties| properties.keys().all(is_required))
}

fn subschemas(schema: &Value) -> Vec<&Value> {
    let mut found = Vec::new();
    for key in ["properties", "$defs"] {
        if let Some(named) = schema[key].as_object() {
            found.extend(named.values());
        }
    }
    if let Some(item) = schema.get("items") {
        found.push(item);
    }
    found.extend(items(&schema["anyOf"]));
    found
}

/// The free text that a custom tool takes, which its call holds as the argument `input`.
pub(super) fn custom_input(call: &ToolCall) -> String {
    match arguments_object(call).get("input") {
        Some(input) => json_text(input).into_owned(),
        None => arguments_text(call),
    }
}
