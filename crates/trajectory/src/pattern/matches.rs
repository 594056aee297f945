//! Testing a value against a pattern.

use serde_json::{Map, Value};

use super::compare::literal_matches;
use super::{Args, Node, Number, Operator};
use crate::pairing;

impl Node {
    /// `actual` is `None` for a key that is not there.
    pub(super) fn matches(&self, actual: Option<&Value>, args: Args) -> bool {
        match (self, actual) {
            (Self::Operators(operators), _) => operators
                .all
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
                object_matches(fields, actual, args)
            }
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
                holds(Number::from(actual).compare(*bound))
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
}

fn object_matches(fields: &[(String, Node)], actual: &Map<String, Value>, args: Args) -> bool {
    for (key, field) in fields {
        if !field.matches(actual.get(key), args) {
            return false;
        }
    }
    if args == Args::Subset {
        return true;
    }
    // A field may have matched by being absent, so the lengths alone do not show an extra key.
    let present = fields.iter().filter(|(key, _)| actual.contains_key(key));
    present.count() == actual.len()
}

/// Whether each pattern can be given a value of its own that matches it. The lists are equally long.
fn all_pair(patterns: &[Node], values: &[Value], args: Args) -> bool {
    let mut edges = Vec::new();
    for (left, pattern) in patterns.iter().enumerate() {
        for (right, value) in values.iter().enumerate() {
            if pattern.matches(Some(value), args) {
                edges.push((left, right));
            }
        }
    }
    let group_sizes = vec![1; patterns.len()];
    let paired: usize = pairing::pair(&group_sizes, &group_sizes, &edges)
        .iter()
        .sum();
    paired == patterns.len()
}
