//! Testing a value against a pattern, and saying where it differs.

use std::fmt;
use std::mem::discriminant;

use serde::Serialize;
use serde_json::{Map, Value};

use super::compare::literal_matches;
use super::{Args, Node, Operator};
use crate::pairing;
use dryturn_text::brief;

/// One place at which a value is not what a pattern describes.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
        // Else two texts that differ only in these would be shown as the same.
        let visible = |letter: char| match letter {
            '\u{a0}' | '\u{300}'..='\u{36f}' | '\u{200b}' | '\u{202f}' => {
                format!("\\u{:04x}", u32::from(letter))
            }
            _ => letter.to_string(),
        };
        let shown = |value: &Option<Value>| {
            value
                .as_ref()
                .map_or("nothing".to_owned(), brief)
                .chars()
                .map(visible)
                .collect::<String>()
        };
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        write!(
            f,
            "expected {}, got {}",
            shown(&self.expected),
            shown(&self.actual)
        )
    }
}

impl Node {
    pub(super) fn matches(&self, actual: Option<&Value>, args: Args) -> bool {
        match (self, actual) {
            (Self::Operators(operators), _) => operators
                .1
                .iter()
                .all(|operator| operator.matches(actual, args)),
            (Self::Literal(expected), Some(actual)) => literal_matches(expected, actual, args),
            (Self::Array(items), Some(Value::Array(actual))) => {
                items.len() == actual.len()
                    && items
                        .iter()
                        .zip(actual)
                        .all(|(item, actual)| item.matches(Some(actual), args))
            }
            (Self::Object(fields), Some(Value::Object(actual))) => {
                let named = || {
                    fields
                        .iter()
                        .filter(|(key, _)| actual.contains_key(key))
                        .count()
                };
                fields
                    .iter()
                    .all(|(key, field)| field.matches(actual.get(key), args))
                    && (args == Args::Subset || named() == actual.len())
            }
            _ => false,
        }
    }

    /// A literal object or array as a node of the same shape, so that it is walked like any other.
    pub(super) fn opened(&self) -> Option<Self> {
        let literal = |value: &Value| Self::Literal(value.clone());
        match self {
            Self::Literal(Value::Array(items)) => {
                Some(Self::Array(items.iter().map(literal).collect()))
            }
            Self::Literal(Value::Object(fields)) => Some(Self::Object(
                fields
                    .iter()
                    .map(|(key, value)| (key.clone(), literal(value)))
                    .collect(),
            )),
            _ => None,
        }
    }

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
        match (self.opened().as_ref().unwrap_or(self), actual) {
            (Self::Array(items), Some(Value::Array(actual))) if items.len() == actual.len() => {
                for (index, (item, actual)) in items.iter().zip(actual).enumerate() {
                    item.differences(Some(actual), args, &format!("{path}[{index}]"), found);
                }
            }
            (Self::Object(fields), Some(Value::Object(actual))) => {
                let within = |key: &str| {
                    if path.is_empty() {
                        key.to_owned()
                    } else {
                        format!("{path}.{key}")
                    }
                };
                let mut unnamed: Map<_, _> = if args == Args::Exact {
                    actual.clone()
                } else {
                    Map::new()
                };
                for (key, field) in fields {
                    field.differences(actual.get(key), args, &within(key), found);
                    unnamed.remove(key);
                }
                found.extend(unnamed.into_iter().map(|(key, value)| Difference {
                    path: within(&key),
                    expected: None,
                    actual: Some(value),
                }));
            }
            _ => found.push(Difference {
                path: path.to_owned(),
                expected: Some(self.to_value()),
                actual: actual.cloned(),
            }),
        }
    }

    pub(super) fn can_read(&self, actual: Option<&Value>) -> bool {
        match (self.opened().as_ref().unwrap_or(self), actual) {
            (Self::Operators(operators), _) => {
                operators.1.iter().all(|operator| operator.can_read(actual))
            }
            (Self::Literal(expected), Some(actual)) => {
                expected.is_null() || discriminant(expected) == discriminant(actual)
            }
            (Self::Array(items), Some(Value::Array(actual))) => items
                .iter()
                .enumerate()
                .all(|(index, item)| item.can_read(actual.get(index))),
            (Self::Object(fields), Some(Value::Object(actual))) => fields
                .iter()
                .all(|(key, field)| field.can_read(actual.get(key))),
            _ => false,
        }
    }
}

impl Operator {
    fn matches(&self, actual: Option<&Value>, args: Args) -> bool {
        match (self, actual) {
            (Self::Absent, None) | (Self::Any, Some(_)) => true,
            (Self::OneOf(options), _) => options.iter().any(|option| option.matches(actual, args)),
            (Self::Closure(test), Some(actual)) => test(actual),
            (Self::Regex(regex), Some(Value::String(text))) => regex.is_match(text),
            (Self::Contains(Node::Literal(Value::String(part))), Some(Value::String(text))) => {
                text.contains(part)
            }
            (Self::Contains(item), Some(Value::Array(actual))) => {
                actual.iter().any(|actual| item.matches(Some(actual), args))
            }
            (Self::Compare(holds, bound), Some(Value::Number(actual))) => {
                holds(super::Number::from(actual).compare(*bound))
            }
            (Self::Approx { value, tolerance }, Some(Value::Number(actual))) => {
                // 1.1 is within 0.1 of 1, although its nearest float is not.
                let slack = f64::EPSILON * (value.abs() + tolerance);
                actual
                    .as_f64()
                    .is_some_and(|actual| (actual - value).abs() <= tolerance + slack)
            }
            (Self::Unordered(items), Some(Value::Array(actual))) => {
                items.len() == actual.len() && all_pair(items, actual, args)
            }
            _ => false,
        }
    }

    fn can_read(&self, actual: Option<&Value>) -> bool {
        match (self, actual) {
            (Self::Absent, _) | (Self::Any | Self::Closure(_), Some(_)) => true,
            (Self::OneOf(options), _) => options.iter().any(|option| option.can_read(actual)),
            (
                Self::Regex(_) | Self::Contains(Node::Literal(Value::String(_))),
                Some(Value::String(_)),
            )
            | (Self::Compare(..) | Self::Approx { .. }, Some(Value::Number(_))) => true,
            (Self::Contains(item), Some(Value::Array(actual))) => {
                actual.iter().all(|actual| item.can_read(Some(actual)))
            }
            (Self::Unordered(items), Some(Value::Array(actual))) => actual
                .iter()
                .all(|actual| items.iter().any(|item| item.can_read(Some(actual)))),
            _ => false,
        }
    }
}

fn all_pair(items: &[Node], actual: &[Value], args: Args) -> bool {
    let ones = vec![1; items.len()];
    let edges: Vec<_> = (0..items.len())
        .flat_map(|item| (0..actual.len()).map(move |value| (item, value)))
        .filter(|&(item, value)| items[item].matches(Some(&actual[value]), args))
        .collect();
    pairing::pair(&ones, &ones, &edges).iter().sum::<usize>() == items.len()
}
