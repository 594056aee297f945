//! The part of a call's result on which the later calls of an explored run rest.

use serde_json::{Map, Value, json};

/// The field in which a `sql` tool says how many rows it changed.
const ROWS_AFFECTED: &str = "rows_affected";

/// A pattern for the values in `result` that are among the `later` arguments, and for its count of
/// changed rows. There is none if it has no such part.
pub(super) fn needed_part(result: &Value, later: &[Value]) -> Option<Value> {
    match result {
        Value::Object(fields) => {
            let mut needed = Map::new();
            // A pattern would take a key with a dollar sign for an operator.
            for (key, value) in fields.iter().filter(|(key, _)| !key.starts_with('$')) {
                if key == ROWS_AFFECTED && value.is_number() {
                    needed.insert(key.clone(), value.clone());
                } else if let Some(part) = needed_part(value, later) {
                    needed.insert(key.clone(), part);
                }
            }
            (!needed.is_empty()).then_some(needed.into())
        }
        Value::Array(items) => {
            let part = items.iter().find_map(|item| needed_part(item, later))?;
            Some(json!({"$contains": part}))
        }
        Value::Null | Value::Bool(_) => None,
        Value::String(text) if text.starts_with('$') => None,
        Value::String(_) | Value::Number(_) => {
            let is_used = later.iter().any(|arguments| holds(arguments, result));
            is_used.then(|| result.clone())
        }
    }
}

/// Whether `wanted` is `value`, or lies anywhere within it.
fn holds(value: &Value, wanted: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(|field| holds(field, wanted)),
        Value::Array(items) => items.iter().any(|item| holds(item, wanted)),
        _ => value == wanted,
    }
}
