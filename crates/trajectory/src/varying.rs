//! Paths to fields whose values may vary, such as `request_id`, `items.*.id` or `send_email:subject`.

use serde_json::Value;

use crate::pattern::selects;

/// What stands for a value that may vary.
const VARIES: &str = "<varies>";

/// Puts `<varies>` in place of each field of `value` that `vary` names for `tool`. A value without
/// fields, such as a text, is replaced whole by the path `*`.
pub fn mask_varying(value: &mut Value, vary: &[String], tool: &str) {
    let has_fields = value.is_object() || value.is_array();
    for path in varying_paths(vary, tool) {
        if has_fields {
            mark_as_varying(value, &path);
        } else if path == ["*"] {
            *value = VARIES.into();
        }
    }
}

/// The paths in `vary` that apply to `tool`, each split into its segments.
pub(crate) fn varying_paths<'a>(
    vary: &'a [String],
    tool: &'a str,
) -> impl Iterator<Item = Vec<&'a str>> {
    vary.iter().filter_map(move |entry| {
        // An entry that names no tool applies to every tool.
        let (named_tool, path) = entry.rsplit_once(':').unwrap_or((tool, entry));
        (named_tool == tool).then(|| path.split('.').collect())
    })
}

/// Puts [`VARIES`] in place of whatever is at `path`.
fn mark_as_varying(value: &mut Value, path: &[&str]) {
    let Some((segment, rest)) = path.split_first() else {
        *value = VARIES.into();
        return;
    };
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                if selects(segment, key) {
                    mark_as_varying(field, rest);
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                if selects(segment, &index.to_string()) {
                    mark_as_varying(item, rest);
                }
            }
        }
        _ => {}
    }
}
