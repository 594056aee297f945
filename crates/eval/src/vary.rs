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
    match value {
        Value::String(text) => {
            if let Some(pattern) = &*IDS_AND_TIMES
                && let Cow::Owned(masked) = pattern.replace_all(text, "[varies]")
            {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(mask_ids_and_times),
        Value::Object(fields) => fields.values_mut().for_each(mask_ids_and_times),
        _ => {}
    }
}
