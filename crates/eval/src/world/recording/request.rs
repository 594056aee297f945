//! A request as a recording knows it.

use dryturn_messages::Request;
use dryturn_messages::wire::Api;
use dryturn_model::ModelConfig;
use dryturn_text::brief;
use serde_json::{Value, json};

use super::results;
use crate::vary::mask_ids_and_times;

/// How much of what two texts begin with is shown before their difference.
const LEAD_IN: usize = 20;

/// The request as the agent wrote it or, from the built-in loop, as Chat Completions would have it.
pub(super) fn as_json(request: Request<'_>) -> Value {
    match request.original {
        Some((_, body)) => body.clone(),
        None => Api::Chat.request("", request, None, false),
    }
}

/// `request` with a placeholder for each UUID and time. Tools' results stay as they are: they are
/// what the model decides on, so only `vary` lets them differ.
pub(super) fn masked(mut request: Value) -> Value {
    let mut outputs = results::take_from(&mut request).into_iter();
    mask_ids_and_times(&mut request);
    results::visit(&mut request, |_, content| {
        if let Some(output) = outputs.next() {
            *content = output.result;
        }
    });
    request
}

/// The settings that bear on what a model says. Where it is served from is not among them.
pub(super) fn model_settings(config: &ModelConfig) -> Value {
    json!({
        "provider": config.provider,
        "name": config.name,
        "api": config.api,
        "max_tokens": config.max_tokens,
        "params": config.params,
    })
}

/// The first place at which two requests differ, in words.
pub(super) fn difference<'a>(mut recorded: &'a Value, mut now: &'a Value) -> String {
    let mut path = String::new();
    while let Some(part) = differing_part(recorded, now) {
        path += &part.name;
        recorded = part.recorded;
        now = part.now;
    }
    let path = path.trim_start_matches('.');
    let recorded = recorded.to_string();
    let now = now.to_string();
    let shared = recorded
        .chars()
        .zip(now.chars())
        .take_while(|(old, new)| old == new)
        .count();
    let skipped = shared.saturating_sub(LEAD_IN);
    format!(
        "`{path}` was {}, and is now {}",
        from(skipped, &recorded),
        from(skipped, &now)
    )
}

/// A field or an item, on both sides.
struct Part<'a> {
    name: String,
    recorded: &'a Value,
    now: &'a Value,
}

/// The first field or item in which two objects or two lists differ.
fn differing_part<'a>(recorded: &'a Value, now: &'a Value) -> Option<Part<'a>> {
    match (recorded, now) {
        (Value::Object(old), Value::Object(new)) => {
            let key = old
                .keys()
                .chain(new.keys())
                .find(|key| old.get(*key) != new.get(*key))?;
            Some(Part {
                name: format!(".{key}"),
                recorded: &recorded[key],
                now: &now[key],
            })
        }
        (Value::Array(old), Value::Array(new)) => {
            let mut indices = 0..old.len().max(new.len());
            let index = indices.find(|&index| old.get(index) != new.get(index))?;
            Some(Part {
                name: format!("[{index}]"),
                recorded: &recorded[index],
                now: &now[index],
            })
        }
        _ => None,
    }
}

/// `text` without its first `skipped` characters, cut to fit a message.
fn from(skipped: usize, text: &str) -> String {
    let ellipsis = if skipped > 0 { "…" } else { "" };
    let rest: String = text.chars().skip(skipped).collect();
    brief(format!("{ellipsis}{rest}"))
}
