//! The parts of JSON Schema that providers can enforce. The whole schema is still checked on our side.

use serde_json::Value;

use super::values::items;

pub(super) const ENFORCED_KEYWORDS: [&str; 13] = [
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

pub(super) fn describes_object(schema: &Value) -> bool {
    schema["type"] == "object"
        || schema.get("properties").is_some()
        || items(&schema["type"]).iter().any(|name| name == "object")
}
