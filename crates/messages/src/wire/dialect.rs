//! The parts of JSON Schema that providers can enforce. The whole schema is still checked on our side.

use serde_json::{Map, Value, json};

const ENFORCED: [&str; 13] = [
    "type",
    "description",
    "title",
    "enum",
    "const",
    "required",
    "$ref",
    "properties",
    "additionalProperties",
    "items",
    "$defs",
    "anyOf",
    "allOf",
];

fn is_object(schema: &Value) -> bool {
    schema["type"] == "object"
        || schema.get("properties").is_some()
        || schema["type"]
            .as_array()
            .is_some_and(|types| types.contains(&"object".into()))
}

/// Whether OpenAI's strict mode takes `schema`: every object is closed, and requires all its fields.
pub(super) fn is_strict(schema: &Value) -> bool {
    let Some(keywords) = schema.as_object().filter(|keywords| {
        ["type", "anyOf", "$ref"]
            .iter()
            .any(|key| keywords.contains_key(*key))
    }) else {
        return false;
    };
    let named = |key| schema[key].as_object().into_iter().flatten();
    let required = |name: &String| {
        schema["required"]
            .as_array()
            .is_some_and(|required| required.iter().any(|listed| listed == name))
    };
    let mut inner = named("properties")
        .chain(named("$defs"))
        .map(|(_, inner)| inner)
        .chain(schema.get("items"))
        .chain(schema["anyOf"].as_array().into_iter().flatten());
    keywords
        .keys()
        .all(|key| ENFORCED.contains(&key.as_str()) && key != "allOf")
        && (!is_object(schema)
            || (schema["additionalProperties"] == false
                && named("properties").all(|(name, _)| required(name))))
        && inner.all(is_strict)
}

/// `schema` with every object closed, and with what Anthropic refuses moved into descriptions.
pub(super) fn for_anthropic(schema: &Value) -> Value {
    let Some(keywords) = schema.as_object() else {
        return schema.clone();
    };
    let (mut kept, mut moved) = (json!({}), Map::new());
    for (key, value) in keywords {
        match (key.as_str(), value) {
            ("properties" | "$defs", Value::Object(named)) => {
                kept[key] = named
                    .iter()
                    .map(|(name, inner)| (name.clone(), for_anthropic(inner)))
                    .collect()
            }
            ("anyOf" | "oneOf" | "allOf", Value::Array(options)) => {
                kept[key.replace("one", "any")] = options.iter().map(for_anthropic).collect()
            }
            ("items", _) => kept[key] = for_anthropic(value),
            _ if ENFORCED.contains(&key.as_str()) => kept[key] = value.clone(),
            _ => drop(moved.insert(key.clone(), value.clone())),
        }
    }
    if is_object(schema) {
        kept["type"] = schema.get("type").cloned().unwrap_or("object".into());
        kept["additionalProperties"] = false.into();
    }
    if !moved.is_empty() {
        kept["description"] = format!(
            "{} {}",
            schema["description"].as_str().unwrap_or_default(),
            Value::from(moved)
        )
        .trim_start()
        .into();
    }
    kept
}
