//! Adding text to one field of a tool's result, in whatever form the result travels.

use dryturn_messages::parse_json;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Text to put at the end of each text in a result that equals `to`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addition {
    /// The whole text of the field.
    pub to: String,
    /// What is to follow it.
    pub text: String,
}

/// Changes the result of a program's own tool, whose name it is given, and says what it added.
pub(crate) type OwnResultEditor = Box<dyn Fn(&str, &mut Value) -> Option<Addition> + Send + Sync>;

impl Addition {
    /// Makes the addition within `value`, and says whether it found the field. In a text that is JSON
    /// only the field changes, so the rest keeps its order and its spelling.
    pub fn apply(&self, value: &mut Value) -> bool {
        let parts: Vec<&mut Value> = match value {
            Value::String(text) => return self.apply_to_text(text),
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(fields) => fields.values_mut().collect(),
            _ => return false,
        };
        let mut was_found = false;
        for part in parts {
            was_found |= self.apply(part);
        }
        was_found
    }

    fn apply_to_text(&self, text: &mut String) -> bool {
        if *text == self.to {
            text.push_str(&self.text);
            return true;
        }
        if json_within(text).is_none() {
            return false;
        }
        let mut edited = String::new();
        let mut rest = text.as_str();
        while let Some((before, literal, after)) = split_at_literal(rest) {
            edited.push_str(before);
            let is_a_key = after.trim_start().starts_with(':');
            let mut field = parse_json(literal).unwrap_or_default();
            if !is_a_key && self.apply(&mut field) {
                edited.push_str(&field.to_string());
            } else {
                edited.push_str(literal);
            }
            rest = after;
        }
        edited.push_str(rest);
        std::mem::replace(text, edited) != *text
    }

    /// Makes the addition in both parts of an MCP server's result. If the text blocks word the result
    /// in another way than the field does, it becomes a block of its own.
    pub(crate) fn apply_to_mcp(&self, result: &mut Value) {
        if let Some(structured) = result.get_mut("structuredContent") {
            self.apply(structured);
        }
        let Some(Value::Array(blocks)) = result.get_mut("content") else {
            return;
        };
        let mut was_found = false;
        for block in blocks.iter_mut() {
            for path in ["/text", "/resource/text"] {
                was_found |= block.pointer_mut(path).is_some_and(|text| self.apply(text));
            }
        }
        if !was_found {
            blocks.push(json!({"type": "text", "text": self.text.trim_start()}));
        }
    }
}

/// The object or list that `text` spells, if it spells one.
pub fn json_within(text: &str) -> Option<Value> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    parse_json(text).ok()
}

/// What is before the first string literal in `json`, the literal with its quotes, and what is after.
fn split_at_literal(json: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = json.split_at(json.find('"')?);
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
    values.next()?.ok()?;
    let (literal, after) = rest.split_at(values.byte_offset());
    Some((before, literal, after))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn addition(to: &str) -> Addition {
        Addition {
            to: to.to_owned(),
            text: "\n\"Now\"".to_owned(),
        }
    }

    #[test]
    fn json_in_a_text_keeps_all_but_the_field() {
        let mut result = json!([r#"{"z": 1.50, "é": "\u00e9", "a": "b\"c"}"#]);
        assert!(addition("é").apply(&mut result));
        assert_eq!(result[0], r#"{"z": 1.50, "é": "é\n\"Now\"", "a": "b\"c"}"#);
        assert!(!addition("z").apply(&mut result));
    }

    #[test]
    fn both_parts_of_an_mcp_result_get_it() {
        let result = |text: &str| {
            let block = json!({"type": "text", "text": text});
            let mut result = json!({"content": [block], "structuredContent": {"note": "text"}});
            addition("text").apply_to_mcp(&mut result);
            assert_eq!(result["structuredContent"]["note"], "text\n\"Now\"");
            result["content"].take()
        };
        let as_json = json!([{"type": "text", "text": r#"{"note":"text\n\"Now\""}"#}]);
        assert_eq!(result(r#"{"note":"text"}"#), as_json);
        assert_eq!(result("The note is text.")[1]["text"], "\"Now\"");
    }
}
