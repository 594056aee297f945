//! Hashes under which equal values meet, so that many calls can be paired without trying every pair.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use foldhash::quality::RandomState;
use serde_json::Value;

use super::{Node, Number, Operator, Pattern, same_value};

pub(crate) fn hash(parts: impl Hash) -> u64 {
    static STATE: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    STATE.hash_one(parts)
}

/// The same for values that are the [`same_value`].
pub(crate) fn digest(value: &Value) -> u64 {
    match value {
        Value::Null => 0,
        Value::Bool(flag) => hash((1, flag)),
        Value::String(text) => hash((2, text)),
        Value::Number(number) => match Number::from(number) {
            Number::Whole(whole) => hash((3, whole)),
            Number::Other(float) => hash((4, float.to_bits())),
        },
        Value::Array(items) => items.iter().fold(5, |sum, item| hash((sum, digest(item)))),
        Value::Object(fields) => fields
            .iter()
            .fold(6, |sum: u64, (key, field)| sum.wrapping_add(hash((key, digest(field))))),
    }
}

/// Visits a hash of each scalar in `value` together with the path to it.
pub(crate) fn leaves(value: &Value, path: u64, visit: &mut impl FnMut(u64)) {
    match value {
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, item)| leaves(item, hash((path, at)), visit))
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| leaves(field, hash((path, key)), visit))
        }
        scalar => visit(hash((path, digest(scalar)))),
    }
}

impl Pattern {
    /// The value that it is, if it has no operator.
    pub(crate) fn as_literal(&self) -> Option<&Value> {
        if let Node::Literal(value) = &self.0 { Some(value) } else { None }
    }

    /// Visits the [`leaves`] that every matching value has.
    pub(crate) fn leaves(&self, path: u64, visit: &mut impl FnMut(u64)) {
        self.0.leaves(path, visit);
    }

    /// The same for patterns that are [`alike`](Self::alike).
    pub(crate) fn digest(&self) -> u64 {
        self.0.digest()
    }

    /// Whether the two are known to match the same values.
    pub(crate) fn alike(&self, other: &Self) -> bool {
        self.0.alike(&other.0)
    }
}

impl Node {
    fn leaves(&self, path: u64, visit: &mut impl FnMut(u64)) {
        match self {
            Self::Literal(value) => leaves(value, path, visit),
            Self::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| item.leaves(hash((path, at)), visit))
            }
            Self::Object(fields) => {
                fields.iter().for_each(|(key, field)| field.leaves(hash((path, key)), visit))
            }
            Self::Operators(_) => {}
        }
    }

    fn digest(&self) -> u64 {
        match self {
            Self::Literal(value) => digest(value),
            Self::Array(items) => items.iter().fold(0, |sum, item| hash((sum, item.digest()))),
            Self::Object(fields) => {
                fields.iter().fold(1, |sum, (key, field)| hash((sum, key, field.digest())))
            }
            Self::Operators(operators) if matches!(operators.1[..], [Operator::Closure(_)]) => {
                hash(std::sync::Arc::as_ptr(operators))
            }
            Self::Operators(operators) => digest(&operators.0),
        }
    }

    fn alike(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Literal(a), Self::Literal(b)) => same_value(a, b),
            (Self::Array(a), Self::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.alike(b))
            }
            (Self::Object(a), Self::Object(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && a.1.alike(&b.1))
            }
            (Self::Operators(a), Self::Operators(b))
                if matches!(a.1[..], [Operator::Closure(_)]) =>
            {
                std::sync::Arc::ptr_eq(a, b)
            }
            (Self::Operators(a), Self::Operators(b)) => same_value(&a.0, &b.0),
            _ => false,
        }
    }
}
