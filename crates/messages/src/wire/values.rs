//! Small operations on JSON values.

use serde_json::Value;

/// The items of `list`, or none if it is not a list.
pub(super) fn items(list: &Value) -> &[Value] {
    match list {
        Value::Array(items) => items,
        _ => &[],
    }
}

/// The `type` of an object, or empty text if it has none.
pub(super) fn type_of(object: &Value) -> &str {
    object["type"].as_str().unwrap_or_default()
}

/// The string that `value` is, unless it is empty or no string.
pub(super) fn non_empty(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// Takes what is at `pointer` out of `value`. It is null if nothing is there.
pub(super) fn take(value: &mut Value, pointer: &str) -> Value {
    value
        .pointer_mut(pointer)
        .map(Value::take)
        .unwrap_or_default()
}

/// A copy of `base` with the fields of `changes`.
pub(super) fn with(base: &Value, changes: Value) -> Value {
    let mut changed = base.clone();
    if let Value::Object(fields) = &mut changed
        && let Value::Object(changes) = changes
    {
        fields.extend(changes);
    }
    changed
}

pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, field| !field.is_null());
    }
    object
}
