//! Keys under which equal values meet, so that many calls can be paired without trying every pair.

use std::sync::Arc;

use serde_json::Value;

use super::{Node, Number, Operator, Pattern};

/// Ends a text, a list or an object. No UTF-8 has it, and no value begins with it.
const END: u8 = 0xff;

/// Keys, one after another. Two values are written alike exactly if they are the
/// [`same_value`](super::same_value), and no value's bytes are the start of another's. Each kind
/// of value begins with a tag byte of its own.
#[derive(Default)]
pub(crate) struct Keys {
    bytes: Vec<u8>,
    /// Where in `bytes` each key ends.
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
        self.sequence(b'?', [text], Self::text);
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
            Value::Array(items) => self.sequence(b'[', items, Self::value),
            Value::Object(fields) if fields.keys().is_sorted() => {
                self.sequence(b'{', fields, |keys, (name, field)| {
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
            Node::Array(items) => self.sequence(b'(', items, Self::node),
            Node::Object(fields) => self.sequence(b'<', fields, |keys, (name, field)| {
                keys.text(name);
                keys.node(field);
            }),
            // All closures are written alike, so each is known by its address.
            Node::Operators(operators) if matches!(operators.all[..], [Operator::Closure(_)]) => {
                self.tagged(b'|', &Arc::as_ptr(operators).addr().to_le_bytes());
            }
            Node::Operators(operators) => self.sequence(b'$', [&operators.written], Self::value),
        }
    }

    fn tagged(&mut self, tag: u8, bytes: &[u8]) {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(bytes);
    }

    /// Writes `tag`, then each item, then [`END`].
    fn sequence<T>(
        &mut self,
        tag: u8,
        items: impl IntoIterator<Item = T>,
        write: fn(&mut Self, T),
    ) {
        self.bytes.push(tag);
        for item in items {
            write(self, item);
        }
        self.bytes.push(END);
    }
}
