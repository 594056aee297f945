//! Spans as Arize Phoenix gives them: from its API, or as the rows of a data frame. Both are like
//! the Python SDK's, but the kind is a field of its own and attributes may be nested.

use std::mem;

use serde_json::Value;

use super::sdk;
use super::span::Span;

pub(super) fn read_span(mut json: Value) -> Result<Span, String> {
    let mut attributes = Vec::new();
    if let Value::Object(columns) = &mut json {
        for (column, value) in columns {
            if let Some(key) = column.strip_prefix("attributes.") {
                attributes.push((key.to_owned(), value.take()));
            } else if column == "span_kind" {
                attributes.push((Span::KIND.to_owned(), value.take()));
            }
        }
    }
    let mut span = sdk::read_span(json)?;
    attributes.extend(mem::take(&mut span.attributes));
    for (key, value) in attributes {
        add_flattened(&mut span, key, value);
    }
    Ok(span)
}

/// Adds `value` under the dotted keys that it had before Phoenix nested it.
fn add_flattened(span: &mut Span, key: String, value: Value) {
    /// The last parts of the keys whose values are a user's data.
    const DATA: [&str; 6] = [
        "value",
        "arguments",
        "args",
        "result",
        "content",
        "metadata",
    ];
    /// No convention has a longer key, and each inner key repeats the outer one.
    const MAX_KEY_BYTES: usize = 200;
    let is_data = key.len() > MAX_KEY_BYTES || DATA.iter().any(|last| key.ends_with(last));
    match value {
        Value::Object(fields) if !is_data => {
            for (field, inner) in fields {
                add_flattened(span, format!("{key}.{field}"), inner);
            }
        }
        Value::Array(items) if !is_data && key.starts_with("llm.") => {
            for (number, item) in items.into_iter().enumerate() {
                add_flattened(span, format!("{key}.{number}"), item);
            }
        }
        value => span.set(&key, value),
    }
}
