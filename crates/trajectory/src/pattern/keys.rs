//! Keys under which equal values meet, so that many calls can be paired without trying every pair.

use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, LazyLock};

use foldhash::quality::RandomState;
use serde_json::Value;

use super::{Node, Number, Operator, Pattern};

/// Ends a text, a list or an object. No UTF-8 has it, and no value begins with it.
const END: u8 = 0xff;

/// Keys, one after another. Two values are written alike exactly if they are the
/// [`same_value`](super::same_value), and no value's bytes are the start of another's.
#[derive(Default)]
pub(crate) struct Keys {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Keys {
    /// A key for each of `items`, as `write` makes it.
    pub(crate) fn of(items: &[usize], write: impl Fn(&mut Self, usize)) -> Self {
        let mut keys = Self::default();
        for &item in items {
            write(&mut keys, item);
            keys.ends.push(keys.bytes.len());
        }
        keys
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts
            .zip(&self.ends)
            .map(|(&start, &end)| &self.bytes[start..end])
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.tagged(b'"', text.as_bytes());
        self.bytes.push(END);
    }

    /// Argument text that is not JSON.
    pub(crate) fn unreadable(&mut self, text: &str) {
        self.each(b'?', [text], Self::text);
    }

    pub(crate) fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.bytes.push(b'n'),
            Value::Bool(flag) => self.tagged(b'b', &[(*flag).into()]),
            Value::String(text) => self.text(text),
            Value::Number(number) => match Number::from(number) {
                Number::Whole(whole) => self.tagged(b'0', &whole.to_le_bytes()),
                Number::Other(float) => self.tagged(b'.', &float.to_le_bytes()),
            },
            Value::Array(items) => self.each(b'[', items, Self::value),
            Value::Object(fields) if fields.keys().is_sorted() => {
                self.each(b'{', fields, |keys, (name, field)| {
                    keys.text(name);
                    keys.value(field);
                });
            }
            // Any crate in the build may have made serde_json keep the order of keys.
            Value::Object(_) => {
                let mut sorted = value.clone();
                sorted.sort_all_objects();
                self.value(&sorted);
            }
        }
    }

    /// Patterns that are written alike match the same values. A literal is written as its value.
    pub(crate) fn pattern(&mut self, pattern: &Pattern) {
        self.node(&pattern.0);
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Literal(value) => self.value(value),
            Node::Array(items) => self.each(b'(', items, Self::node),
            Node::Object(fields) => self.each(b'<', fields, |keys, (name, field)| {
                keys.text(name);
                keys.node(field);
            }),
            Node::Operators(operators) if matches!(operators.1[..], [Operator::Closure(_)]) => {
                self.tagged(b'|', &Arc::as_ptr(operators).addr().to_le_bytes());
            }
            Node::Operators(operators) => self.each(b'$', [&operators.0], Self::value),
        }
    }

    fn tagged(&mut self, tag: u8, bytes: &[u8]) {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(bytes);
    }

    fn each<T>(&mut self, tag: u8, items: impl IntoIterator<Item = T>, write: fn(&mut Self, T)) {
        self.bytes.push(tag);
        items.into_iter().for_each(|item| write(self, item));
        self.bytes.push(END);
    }
}

pub(crate) fn hash(parts: impl Hash) -> u64 {
    static STATE: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    STATE.hash_one(parts)
}

/// Visits a hash of each scalar in `value` together with the path to it.
pub(crate) fn leaves(value: &Value, path: u64, visit: &mut impl FnMut(u64)) {
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(at, item)| leaves(item, hash((path, at)), visit)),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, field)| leaves(field, hash((path, key)), visit)),
        Value::Number(number) => visit(match Number::from(number) {
            Number::Whole(whole) => hash((path, whole)),
            Number::Other(float) => hash((path, float.to_bits())),
        }),
        scalar => visit(hash((path, scalar))),
    }
}

impl Pattern {
    /// The value that it is, if it has no operator.
    pub(crate) fn as_literal(&self) -> Option<&Value> {
        if let Node::Literal(value) = &self.0 {
            Some(value)
        } else {
            None
        }
    }

    /// Visits the [`leaves`] that every matching value has.
    pub(crate) fn leaves(&self, path: u64, visit: &mut impl FnMut(u64)) {
        self.0.leaves(path, visit);
    }
}

impl Node {
    fn leaves(&self, path: u64, visit: &mut impl FnMut(u64)) {
        match self {
            Self::Literal(value) => leaves(value, path, visit),
            Self::Array(items) => items
                .iter()
                .enumerate()
                .for_each(|(at, item)| item.leaves(hash((path, at)), visit)),
            Self::Object(fields) => fields
                .iter()
                .for_each(|(key, field)| field.leaves(hash((path, key)), visit)),
            Self::Operators(_) => {}
        }
    }
}
