//! Reading what a request has beside its conversation.

use serde_json::{Value, json};

use super::fields::field;
use crate::ToolSpec;
use crate::wire::request::prompt_text;
use crate::wire::values::items;

pub(super) fn instructions(body: &Value) -> String {
    prompt_text(field(body, "systemInstruction")).unwrap_or_default()
}

pub(super) fn tools(body: &Value) -> Vec<ToolSpec> {
    let mut tools = Vec::new();
    for tool in one_or_many(&body["tools"]) {
        for declared in one_or_many(field(tool, "functionDeclarations")) {
            let Some(name) = declared["name"].as_str() else {
                continue;
            };
            let parameters = schema(declared, "parametersJsonSchema", "parameters");
            tools.push(ToolSpec {
                name: name.to_owned(),
                description: declared["description"]
                    .as_str()
                    .unwrap_or_default()
                    .to_owned(),
                parameters: parameters.unwrap_or_default(),
            });
        }
    }
    tools
}

pub(super) fn answer_schema(body: &Value) -> Option<Value> {
    let config = field(body, "generationConfig");
    schema(config, "responseJsonSchema", "responseSchema")
}

/// Google takes one object wherever it takes a list of them.
fn one_or_many(value: &Value) -> &[Value] {
    if value.is_object() {
        std::slice::from_ref(value)
    } else {
        items(value)
    }
}

/// The JSON Schema that `object` has under `json_name`, or in Google's dialect under `own_name`.
fn schema(object: &Value, json_name: &str, own_name: &str) -> Option<Value> {
    let json_schema = field(object, json_name);
    if !json_schema.is_null() {
        return Some(json_schema.clone());
    }
    let own = field(object, own_name);
    own.is_object().then(|| as_json_schema(own))
}

/// Google's dialect writes types in capitals, and has `nullable` for a type that allows null.
fn as_json_schema(schema: &Value) -> Value {
    let Value::Object(keywords) = schema else {
        return schema.clone();
    };
    let mut converted = json!({});
    for (key, value) in keywords {
        match (key.as_str(), value) {
            ("type", Value::String(name)) if schema["nullable"] == true => {
                converted[key] = json!([name.to_ascii_lowercase(), "null"]);
            }
            ("type", Value::String(name)) => converted[key] = name.to_ascii_lowercase().into(),
            ("properties", Value::Object(named)) => {
                converted[key] = named
                    .iter()
                    .map(|(name, inner)| (name.clone(), as_json_schema(inner)))
                    .collect();
            }
            ("anyOf" | "any_of", Value::Array(options)) => {
                converted["anyOf"] = options.iter().map(as_json_schema).collect();
            }
            ("items", _) => converted[key] = as_json_schema(value),
            ("nullable" | "propertyOrdering" | "property_ordering", _) => {}
            _ => converted[key] = value.clone(),
        }
    }
    converted
}
