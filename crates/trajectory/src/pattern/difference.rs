//! Saying where a value differs from a pattern.

use std::fmt;

use dryturn_text::brief;
use serde::Serialize;
use serde_json::Value;

use super::{Args, Node, field_path};

/// One place at which a value is not what a pattern describes.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The field, such as `items[0].price`; empty for the whole value.
    pub path: String,
    /// What the pattern has there, if anything.
    pub expected: Option<Value>,
    /// What the value has there, if anything.
    pub actual: Option<Value>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        let expected = shown(self.expected.as_ref());
        let actual = shown(self.actual.as_ref());
        write!(f, "expected {expected}, got {actual}")
    }
}

/// A value for a message. Unusual spaces and combining accents are escaped, or two texts that
/// differ only in those would look the same.
fn shown(value: Option<&Value>) -> String {
    let Some(value) = value else {
        return "nothing".to_owned();
    };
    let mut text = String::new();
    for letter in brief(value).chars() {
        match letter {
            '\u{a0}' | '\u{300}'..='\u{36f}' | '\u{200b}' | '\u{202f}' => {
                text += &format!("\\u{:04x}", u32::from(letter));
            }
            _ => text.push(letter),
        }
    }
    text
}

impl Node {
    /// Adds to `found` the innermost places at which `actual`, which is at `path`, does not match.
    pub(super) fn differences(
        &self,
        actual: Option<&Value>,
        args: Args,
        path: &str,
        found: &mut Vec<Difference>,
    ) {
        if self.matches(actual, args) {
            return;
        }
        match (self.expanded().as_ref().unwrap_or(self), actual) {
            (Self::Array(items), Some(Value::Array(actual))) if items.len() == actual.len() => {
                for (index, (item, actual)) in items.iter().zip(actual).enumerate() {
                    item.differences(Some(actual), args, &format!("{path}[{index}]"), found);
                }
            }
            (Self::Object(fields), Some(Value::Object(actual))) => {
                for (key, field) in fields {
                    field.differences(actual.get(key), args, &field_path(path, key), found);
                }
                if args == Args::Exact {
                    let mut unexpected = actual.clone();
                    for (key, _) in fields {
                        unexpected.remove(key);
                    }
                    for (key, value) in unexpected {
                        found.push(Difference {
                            path: field_path(path, &key),
                            expected: None,
                            actual: Some(value),
                        });
                    }
                }
            }
            _ => found.push(Difference {
                path: path.to_owned(),
                expected: Some(self.to_value()),
                actual: actual.cloned(),
            }),
        }
    }
}
