//! Changing fields in the text of a JSON object, and leaving every other byte as it is.

use std::collections::HashMap;

use dryturn_messages::wire::Raw;
use serde_json::Value;

/// `object` with `value` under `key`. Where both the old and the new value are objects, they are merged.
pub(super) fn merge_field(object: &str, key: &str, value: &Value) -> serde_json::Result<String> {
    edit_field(object, key, |old| match (old, value) {
        (Some(old), Value::Object(fields)) if old.is_object() => {
            let mut merged = old.json().to_owned();
            for (key, value) in fields {
                merged = edit_field(&merged, key, |_| Ok(value.to_string()))?;
            }
            Ok(merged)
        }
        _ => Ok(value.to_string()),
    })
}

/// `object` with the JSON that `edit` makes of the old value of `key`. A new field goes last.
fn edit_field(
    object: &str,
    key: &str,
    edit: impl FnOnce(Option<Raw<'_>>) -> serde_json::Result<String>,
) -> serde_json::Result<String> {
    let fields: HashMap<String, Raw<'_>> = serde_json::from_str(object)?;
    let old = fields.get(key).copied();
    let new = edit(old)?;
    let mut edited = object.to_owned();
    if let Some(old) = old {
        // A `Raw` is a slice of the text that it was read from.
        let start = old.json().as_ptr().addr() - object.as_ptr().addr();
        edited.replace_range(start..start + old.json().len(), &new);
    } else {
        let closing_brace = object.trim_end().len() - 1;
        let comma = if fields.is_empty() { "" } else { "," };
        edited.insert_str(closing_brace, &format!("{comma}{}:{new}", Value::from(key)));
    }
    Ok(edited)
}
