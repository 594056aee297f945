//! Messages that are spread over attributes with numbered keys, such as OpenInference's
//! `llm.output_messages.0.message.tool_calls.0.tool_call.function.name`. OpenLLMetry does the same
//! with shorter keys.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::fields::take;
use super::payload::with_role;
use super::span::Span;

/// The parts of a key that only say what kind of item a list has.
const ITEM_NAMES: [&str; 3] = ["message", "tool_call", "message_content"];
/// What lies deeper than this in a key is kept as one name.
const MAX_PARTS: usize = 10;

/// The messages under `prefix`, which ends in a dot, if the span has any.
pub(super) fn messages(span: &Span, prefix: &str) -> Option<Value> {
    Some(
        items(span, prefix)?
            .into_iter()
            .map(as_chat_message)
            .collect(),
    )
}

/// The numbered items under `prefix`, which ends in a dot, if the span has any.
pub(super) fn items(span: &Span, prefix: &str) -> Option<Vec<Value>> {
    let mut root = Node::default();
    for (key, value) in &span.attributes {
        if let Some(path) = key.strip_prefix(prefix) {
            root.insert(path, value);
        }
    }
    if root.items.is_empty() {
        return None;
    }
    Some(root.items.into_values().map(Node::into_value).collect())
}

/// The attributes whose keys begin alike.
#[derive(Default)]
struct Node<'a> {
    value: Option<&'a Value>,
    items: BTreeMap<usize, Node<'a>>,
    fields: BTreeMap<&'a str, Node<'a>>,
}

impl<'a> Node<'a> {
    fn insert(&mut self, path: &'a str, value: &'a Value) {
        let mut node = self;
        for part in path.splitn(MAX_PARTS, '.') {
            if let Ok(number) = part.parse() {
                node = node.items.entry(number).or_default();
            } else if !ITEM_NAMES.contains(&part) {
                node = node.fields.entry(part).or_default();
            }
        }
        node.value = Some(value);
    }

    fn into_value(self) -> Value {
        if !self.items.is_empty() {
            return self.items.into_values().map(Node::into_value).collect();
        }
        if self.fields.is_empty() {
            let value = self.value.filter(|value| **value != Span::REDACTED);
            return value.cloned().unwrap_or_default();
        }
        let mut object = Map::new();
        for (name, node) in self.fields {
            object.insert(name.to_owned(), node.into_value());
        }
        Value::Object(object)
    }
}

/// Gives OpenInference's own fields the names that they have in OpenAI's Chat API.
fn as_chat_message(mut message: Value) -> Value {
    let mut contents = take(&mut message, "contents");
    let name = take(&mut message, "function_call_name");
    let arguments = take(&mut message, "function_call_arguments_json");
    if let Value::Array(parts) = &mut contents {
        // Such a part only marks where among the texts one of `tool_calls` stood.
        if message["tool_calls"].is_array() {
            parts.retain(|part| part["type"] != "tool_use");
        }
        message["content"] = contents;
    }
    if !name.is_null() {
        message["function_call"] = serde_json::json!({"name": name, "arguments": arguments});
    }
    with_role(message)
}
