//! Tools' results inside a request, in any API, and their fields that may vary.

use std::collections::BTreeSet;

use dryturn_messages::parse_json;
use dryturn_trajectory::mask_varying;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// What begins the text of a failed call's result, in an API that has no field to say so.
const ERROR_PREFIX: &str = "Error: ";

/// One result of a tool.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ToolOutput {
    pub(crate) tool: String,
    pub(crate) result: Value,
}

impl ToolOutput {
    pub(super) fn mask(&mut self, vary: &[String]) {
        mask_varying(&mut self.result, vary, &self.tool);
    }
}

/// Gives `visit` each result in `request`, in order, with the name of its tool.
pub(super) fn visit(request: &mut Value, mut visit: impl FnMut(&str, &mut Value)) {
    // The ids and names of the calls that have no result yet.
    let mut open_calls: Vec<(Value, Value)> = Vec::new();
    let mut visit_entry = |entry: &mut Value| {
        for call in entry["tool_calls"].as_array().into_iter().flatten() {
            open_calls.push((call["id"].clone(), call["function"]["name"].clone()));
        }
        let (id_key, content_key) = match (entry["type"].as_str(), entry["role"].as_str()) {
            (Some("tool_use"), _) => {
                open_calls.push((entry["id"].clone(), entry["name"].clone()));
                return;
            }
            (Some("function_call" | "custom_tool_call"), _) => {
                open_calls.push((entry["call_id"].clone(), entry["name"].clone()));
                return;
            }
            (Some("tool_result"), _) => ("tool_use_id", "content"),
            (Some("function_call_output" | "custom_tool_call_output"), _) => ("call_id", "output"),
            (_, Some("tool")) => ("tool_call_id", "content"),
            _ => return,
        };
        let name = match open_calls.iter().position(|(id, _)| *id == entry[id_key]) {
            Some(position) => open_calls.remove(position).1,
            None => entry["name"].clone(),
        };
        if let Some(content) = entry.get_mut(content_key) {
            visit(name.as_str().unwrap_or_default(), content);
        }
    };
    for list in ["messages", "input"] {
        for entry in items(request, list) {
            visit_entry(entry);
            // Anthropic's calls and results are blocks of a message.
            for block in items(entry, "content") {
                visit_entry(block);
            }
        }
    }
    // Gemini's results name their tools themselves.
    for content in items(request, "contents") {
        for part in items(content, "parts") {
            for key in ["functionResponse", "function_response"] {
                if let Some(result) = part.get_mut(key) {
                    let name = result["name"].as_str().unwrap_or_default().to_owned();
                    if let Some(response) = result.get_mut("response") {
                        visit(&name, inside_wrapper(response));
                    }
                }
            }
        }
    }
}

/// Gemini's clients put a result under one of these keys, since a response must be an object.
fn inside_wrapper(response: &mut Value) -> &mut Value {
    let has_one_field = response.as_object().is_some_and(|fields| fields.len() == 1);
    let mut wrappers = ["output", "result", "error"].into_iter();
    match wrappers.find(|key| response.get(key).is_some()) {
        Some(key) if has_one_field => &mut response[key],
        _ => response,
    }
}

/// The items of the list under `key`, if there is one.
fn items<'a>(object: &'a mut Value, key: &str) -> &'a mut [Value] {
    match object.get_mut(key) {
        Some(Value::Array(items)) => items,
        _ => &mut [],
    }
}

/// The value that a tool gave, from under the JSON text and the text block that carry it.
fn decoded(content: &Value) -> Value {
    match content {
        Value::String(text) => match parse_json(text) {
            Ok(inner @ (Value::Object(_) | Value::Array(_) | Value::String(_))) => decoded(&inner),
            _ => content.clone(),
        },
        Value::Array(blocks) if blocks.len() == 1 && is_text_block(&blocks[0]) => {
            decoded(&blocks[0])
        }
        block if is_text_block(block) => decoded(&block["text"]),
        _ => content.clone(),
    }
}

fn is_text_block(value: &Value) -> bool {
    let Value::Object(fields) = value else {
        return false;
    };
    let is_of_a_block = |key: &str| ["type", "text", "cache_control"].contains(&key);
    matches!(value["type"].as_str(), Some("text" | "input_text"))
        && value["text"].is_string()
        && fields
            .iter()
            .all(|(key, field)| is_of_a_block(key) || field.is_null())
}

/// Masks the fields that `vary` names in the results of `request`. A result that has none of them
/// stays as it was written, and a failure never comes to equal a success.
pub(super) fn mask_in(request: &mut Value, vary: &[String]) {
    visit(request, |tool, content| {
        let result = decoded(content);
        let mut masked = result.clone();
        mask_varying(&mut masked, vary, tool);
        if masked == result {
            return;
        }
        let has_failed = result
            .as_str()
            .is_some_and(|text| text.starts_with(ERROR_PREFIX));
        *content = if has_failed {
            format!("{ERROR_PREFIX}{masked}").into()
        } else {
            masked
        };
    });
}

/// Takes the results out of `request`.
pub(super) fn take_from(request: &mut Value) -> Vec<ToolOutput> {
    let mut outputs = Vec::new();
    visit(request, |tool, content| {
        outputs.push(ToolOutput {
            tool: tool.to_owned(),
            result: content.take(),
        });
    });
    outputs
}

/// The end of a message that names the `vary` under which the results would be equal, if any would do.
pub(super) fn advice(recorded: &[ToolOutput], now: &[ToolOutput]) -> String {
    let mut entries = BTreeSet::new();
    for (recorded, now) in recorded.iter().zip(now) {
        if recorded.tool != now.tool {
            break;
        }
        let mut paths = Vec::new();
        let old = decoded(&recorded.result);
        let new = decoded(&now.result);
        differing_paths(&old, &new, "", &mut paths);
        let has_fields = |value: &Value| value.is_object() || value.is_array();
        for path in paths {
            if let Some(path) = path.strip_prefix('.') {
                entries.insert(format!("{}:{path}", now.tool));
            } else if !has_fields(&old) && !has_fields(&new) {
                entries.insert(format!("{}:*", now.tool));
            }
        }
    }
    if entries.is_empty() {
        return String::new();
    }
    let entries = json!(entries);
    format!("; if that may differ from run to run, add `vary: {entries}`")
}

/// Adds to `found` the path of each field under `path` that differs, with a dot before each segment.
fn differing_paths(old: &Value, new: &Value, path: &str, found: &mut Vec<String>) {
    match (old, new) {
        _ if old == new => {}
        (Value::Object(old), Value::Object(new))
            if old.len() == new.len() && old.keys().all(|key| new.contains_key(key)) =>
        {
            for (key, field) in old {
                // A path cannot spell a key that holds one of its separators.
                let segment = if key.contains(['.', ':']) { "*" } else { key };
                differing_paths(field, &new[key], &format!("{path}.{segment}"), found);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (old, new) in old.iter().zip(new) {
                differing_paths(old, new, &format!("{path}.*"), found);
            }
        }
        _ => found.push(path.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use dryturn_messages::wire::Api;
    use dryturn_messages::{History, Message, Reply, Request, ToolCall, ToolResult};

    use super::*;

    /// A request that holds `result` from the tool `open`, after another tool's.
    fn request(api: Api, result: Value, is_error: bool) -> Value {
        let mut reply = Reply::default();
        reply.calls = vec![
            ToolCall::new("1", "open", json!({})),
            ToolCall::new("2", "other", json!({})),
        ];
        let mut history = History::default();
        history.push(Message::User("Go.".to_owned()));
        history.push(Message::Assistant(reply));
        for (id, content) in [("2", json!({"id": 0})), ("1", result)] {
            history.push(Message::Tool(ToolResult {
                call_id: id.to_owned(),
                content,
                is_error,
                ..ToolResult::default()
            }));
        }
        api.request("m", Request::new(&history), None, false)
    }

    fn open_result(request: &mut Value) -> Value {
        let mut outputs = take_from(request).into_iter();
        outputs.find(|output| output.tool == "open").unwrap().result
    }

    fn masked(mut request: Value, vary: &str) -> Value {
        mask_in(&mut request, &[vary.to_owned()]);
        request
    }

    #[test]
    fn the_advice_makes_results_equal_in_every_api_and_another_path_does_not() {
        type Tool = fn(u32) -> Value;
        let results: [(Tool, &str); 4] = [
            (|n| json!({"id": n, "state": "open"}), "open:id"),
            (|n| json!({"rows": [{"at": n}]}), "open:rows.*.at"),
            (
                |n| json!({"type": "text", "text": json!({"id": n}).to_string()}),
                "open:id",
            ),
            (|n| json!(format!("Opened {n}.")), "open:*"),
        ];
        for api in [Api::Chat, Api::Messages, Api::Responses, Api::Gemini] {
            for (result, path) in results {
                let [old, new] = [1, 2].map(|n| request(api, result(n), false));
                let advice = advice(&take_from(&mut old.clone()), &take_from(&mut new.clone()));
                assert!(
                    advice.ends_with(&format!("`vary: [\"{path}\"]`")),
                    "{advice}"
                );
                assert_eq!(masked(old.clone(), path), masked(new.clone(), path));
                assert_ne!(masked(old, "other:*"), masked(new, "other:*"));
            }
            let [worked, failed] = [false, true].map(|is_error| {
                let mut request = masked(request(api, json!("Text."), is_error), "open:*");
                let text = request.to_string();
                let is_flagged = text.contains("\"is_error\":true") || text.contains("\"error\":");
                (open_result(&mut request), is_flagged)
            });
            assert_ne!(worked, failed);
        }
    }
}
