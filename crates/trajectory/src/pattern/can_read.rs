//! Whether a value has the fields and types that a pattern tests, so that a mismatch means something.

use std::mem::discriminant;

use serde_json::Value;

use super::{Node, Operator};

impl Node {
    pub(super) fn can_read(&self, actual: Option<&Value>) -> bool {
        match (self.expanded().as_ref().unwrap_or(self), actual) {
            (Self::Operators(operators), _) => operators
                .all
                .iter()
                .all(|operator| operator.can_read(actual)),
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
    fn can_read(&self, actual: Option<&Value>) -> bool {
        match self {
            Self::Absent => true,
            Self::Any | Self::Closure(_) => actual.is_some(),
            Self::Regex(_) => actual.is_some_and(Value::is_string),
            Self::Compare(..) | Self::Approx { .. } => actual.is_some_and(Value::is_number),
            Self::OneOf(options) => any_can_read(options, actual),
            Self::Contains(part) => match actual {
                Some(Value::String(_)) => matches!(part, Node::Literal(Value::String(_))),
                Some(Value::Array(values)) => values.iter().all(|value| part.can_read(Some(value))),
                _ => false,
            },
            Self::Unordered(items) => match actual {
                Some(Value::Array(values)) => {
                    values.iter().all(|value| any_can_read(items, Some(value)))
                }
                _ => false,
            },
        }
    }
}

fn any_can_read(patterns: &[Node], actual: Option<&Value>) -> bool {
    patterns.iter().any(|pattern| pattern.can_read(actual))
}
