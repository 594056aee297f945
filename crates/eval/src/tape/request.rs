//! A request as a recording knows it.

use std::sync::LazyLock;
use std::time::SystemTime;

use dryturn_messages::Request;
use dryturn_messages::wire::Api;
use dryturn_text::brief;
use regex::Regex;
use serde_json::Value;

/// UUIDs, timestamps and today's date.
static VARIES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let today = &humantime::format_rfc3339(SystemTime::now()).to_string()[..10];
    let uuid = r"[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
    let timestamp = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?";
    Regex::new(&format!("{uuid}|{timestamp}|{today}")).ok()
});

/// How much of what two texts begin with is shown before their difference.
const LEAD_IN: usize = 20;

pub(super) fn as_json(request: Request<'_>) -> Value {
    request.original.map_or_else(
        || Api::Chat.request("", request, None, false),
        |(_, body)| body.clone(),
    )
}

pub(super) fn masked(request: Value) -> Value {
    match (request, &*VARIES) {
        (Value::String(text), Some(varies)) => varies.replace_all(&text, "[varies]").into(),
        (Value::Array(items), _) => items.into_iter().map(masked).collect(),
        (Value::Object(fields), _) => fields
            .into_iter()
            .map(|(key, field)| (key, masked(field)))
            .collect(),
        (other, _) => other,
    }
}

/// The first place at which two requests differ.
pub(super) fn difference(mut recorded: &Value, mut now: &Value) -> String {
    let mut path = String::new();
    loop {
        let step = match (recorded, now) {
            (Value::Object(old), Value::Object(new)) => {
                let key = old
                    .keys()
                    .chain(new.keys())
                    .find(|key| old.get(*key) != new.get(*key));
                key.map(|key| (format!(".{key}"), &recorded[key], &now[key]))
            }
            (Value::Array(old), Value::Array(new)) => {
                let index =
                    (0..old.len().max(new.len())).find(|&index| old.get(index) != new.get(index));
                index.map(|index| (format!("[{index}]"), &recorded[index], &now[index]))
            }
            _ => None,
        };
        let Some((name, old, new)) = step else { break };
        (path, recorded, now) = (path + &name, old, new);
    }
    let (recorded, now) = (recorded.to_string(), now.to_string());
    let skipped = recorded
        .chars()
        .zip(now.chars())
        .take_while(|(old, new)| old == new)
        .count()
        .saturating_sub(LEAD_IN);
    let shown = |text: &str| {
        brief(format!(
            "{}{}",
            if skipped > 0 { "…" } else { "" },
            text.chars().skip(skipped).collect::<String>()
        ))
    };
    format!(
        "`{}` was {}, and is now {}",
        path.trim_start_matches('.'),
        shown(&recorded),
        shown(&now)
    )
}
