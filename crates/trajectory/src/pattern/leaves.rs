//! Hashes of a value's leaves, by which the values that may match a pattern are looked up.
//!
//! A leaf is a scalar together with the path to it. A path is also kept as a hash.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use foldhash::quality::RandomState;
use serde_json::Value;

use super::{Node, Number, Pattern};

/// A hash that is the same throughout one process.
pub(crate) fn hash(parts: impl Hash) -> u64 {
    static STATE: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    STATE.hash_one(parts)
}

/// Visits the hash of each leaf of `value`, which is at `path`.
pub(crate) fn visit_leaves(value: &Value, path: u64, visit: &mut impl FnMut(u64)) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                visit_leaves(item, hash((path, index)), visit);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                visit_leaves(field, hash((path, key)), visit);
            }
        }
        Value::Number(number) => match Number::from(number) {
            Number::Whole(whole) => visit(hash((path, whole))),
            Number::Other(float) => visit(hash((path, float.to_bits()))),
        },
        scalar => visit(hash((path, scalar))),
    }
}

impl Pattern {
    /// Visits the leaves that every matching value has.
    pub(crate) fn visit_leaves(&self, path: u64, visit: &mut impl FnMut(u64)) {
        self.0.visit_leaves(path, visit);
    }
}

impl Node {
    fn visit_leaves(&self, path: u64, visit: &mut impl FnMut(u64)) {
        match self {
            Self::Literal(value) => visit_leaves(value, path, visit),
            Self::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    item.visit_leaves(hash((path, index)), visit);
                }
            }
            Self::Object(fields) => {
                for (key, field) in fields {
                    field.visit_leaves(hash((path, key)), visit);
                }
            }
            Self::Operators(_) => {}
        }
    }
}
