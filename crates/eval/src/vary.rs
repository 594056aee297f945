//! Hiding what differs between two runs that did the same thing. The fields that a scenario's `vary`
//! names are hidden by [`dryturn_trajectory::mask_varying`].

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::Regex;
use serde_json::Value;

/// UUIDs, timestamps and today's date.
static IDS_AND_TIMES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let today = &humantime::format_rfc3339(SystemTime::now()).to_string()[..10];
    let uuid = r"[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
    let timestamp = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?";
    Regex::new(&format!("{uuid}|{timestamp}|{today}")).ok()
});

/// Puts `[varies]` in place of each UUID, timestamp and mention of today's date in `value`'s texts.
pub(crate) fn mask_ids_and_times(value: &mut Value) {
    edit_texts(value, &mut mask_ids_and_times_in);
}

/// The same for one text.
pub(crate) fn mask_ids_and_times_in(text: &mut String) {
    if let Some(pattern) = &*IDS_AND_TIMES
        && let Cow::Owned(masked) = pattern.replace_all(text, "[varies]")
    {
        *text = masked;
    }
}

/// Gives `edit` each string in `value` that is not a key.
pub(crate) fn edit_texts(value: &mut Value, edit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => edit(text),
        Value::Array(items) => {
            for item in items {
                edit_texts(item, edit);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                edit_texts(field, edit);
            }
        }
        _ => {}
    }
}
