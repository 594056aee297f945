//! Letting a field of a pattern vary, as a golden's `vary` asks.

use super::{Node, Operator, Pattern};

/// Whether one segment of a path selects this key or index. `*` selects them all.
pub(crate) fn selects(segment: &str, key: &str) -> bool {
    segment == "*" || segment == key
}

impl Pattern {
    /// Lets any value match at `path`.
    pub(crate) fn allow_any_at(&mut self, path: &[&str]) {
        self.0.allow_any_at(path);
    }
}

impl Node {
    fn allow_any_at(&mut self, path: &[&str]) {
        let Some((segment, rest)) = path.split_first() else {
            *self = Self::operators("$any".into(), vec![Operator::Any]);
            return;
        };
        if let Some(expanded) = self.expanded() {
            *self = expanded;
        }
        match self {
            Self::Object(fields) => {
                for (key, field) in fields {
                    if selects(segment, key) {
                        field.allow_any_at(rest);
                    }
                }
            }
            Self::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    if selects(segment, &index.to_string()) {
                        item.allow_any_at(rest);
                    }
                }
            }
            Self::Literal(_) | Self::Operators(_) => {}
        }
    }
}
