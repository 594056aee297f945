//! Mismatches that prove nothing, because the value that a pattern tests could not be read.

use std::fmt;

use dryturn_text::brief;
use serde_json::Value;

use super::{Args, Node, Pattern, field_path};

/// A field that a pattern tests, and that is missing or of another type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreadable {
    /// Its path, such as `items.0.price`. It is empty for the whole value.
    pub path: String,
    /// What is there, if anything.
    pub found: Option<Value>,
    /// What the pattern asks of it, as it was written.
    pub wanted: Value,
}

/// What a part of a pattern makes of a part of a value.
enum Reading {
    Matches,
    Differs,
    Unreadable(Unreadable),
}

impl Pattern {
    /// Why a mismatch with `actual` proves nothing, if it does not.
    ///
    /// `{"amount": {"$gt": 25}}` does not match `{"amount": "9999"}` or `{"amout": 9999}`, and neither
    /// is a small amount. The mismatch stands if some other field plainly differs. So it does if the
    /// field is null, or is missing and `is_optional` says of its path that it may be.
    pub fn unreadable(
        &self,
        actual: Option<&Value>,
        is_optional: &dyn Fn(&str) -> bool,
    ) -> Option<Unreadable> {
        match self.0.read(actual, "", is_optional) {
            Reading::Unreadable(unreadable) => Some(unreadable),
            Reading::Matches | Reading::Differs => None,
        }
    }

    /// The path of each field that it tests, with the pattern for that field.
    pub fn fields(&self) -> Vec<(String, Self)> {
        let mut fields = Vec::new();
        self.0.collect_fields("", &mut fields);
        fields
    }
}

impl Node {
    fn read(
        &self,
        actual: Option<&Value>,
        path: &str,
        is_optional: &dyn Fn(&str) -> bool,
    ) -> Reading {
        if self.matches(actual, Args::Subset) {
            return Reading::Matches;
        }
        let read_part = |part: &Self, name: &dyn fmt::Display, value| {
            part.read(value, &field_path(path, name), is_optional)
        };
        match (self.expanded().as_ref().unwrap_or(self), actual) {
            (Self::Object(fields), Some(given @ Value::Object(_))) => {
                all_of(fields.iter().map(|(key, field)| match given.get(key) {
                    // A key is not a path, so `a.b` never matches, though the value has such a field.
                    None if key.contains('.') => {
                        field.read(None, &field_path(path, key), &|_| false)
                    }
                    value => read_part(field, key, value),
                }))
            }
            (Self::Array(items), Some(Value::Array(given))) if items.len() == given.len() => {
                let items = items.iter().enumerate();
                all_of(items.map(|(index, item)| read_part(item, &index, given.get(index))))
            }
            (Self::Array(_), Some(Value::Array(_))) | (_, Some(Value::Null)) => Reading::Differs,
            (_, None) if is_optional(path) => Reading::Differs,
            (leaf, Some(_)) if leaf.can_read(actual) => Reading::Differs,
            _ => Reading::Unreadable(Unreadable {
                path: path.to_owned(),
                found: actual.cloned(),
                wanted: self.to_value(),
            }),
        }
    }

    fn collect_fields(&self, path: &str, found: &mut Vec<(String, Pattern)>) {
        let mut collect = |part: &Self, name: &dyn fmt::Display| {
            let path = field_path(path, name);
            found.push((path.clone(), Pattern(part.clone())));
            part.collect_fields(&path, found);
        };
        match self.expanded().as_ref().unwrap_or(self) {
            Self::Object(fields) => {
                for (key, field) in fields {
                    collect(field, key);
                }
            }
            Self::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    collect(item, &index);
                }
            }
            Self::Literal(_) | Self::Operators(_) => {}
        }
    }
}

/// The reading of parts that do not all match: one that plainly differs settles it.
fn all_of(parts: impl Iterator<Item = Reading>) -> Reading {
    let mut first_unreadable = None;
    for part in parts {
        match part {
            Reading::Differs => return Reading::Differs,
            Reading::Unreadable(unreadable) => {
                first_unreadable.get_or_insert(unreadable);
            }
            Reading::Matches => {}
        }
    }
    first_unreadable.map_or(Reading::Differs, Reading::Unreadable)
}

/// The field of `value` that is named `path`, or else the one at a path such as `items.0.price`.
pub fn field_at<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    let step = |within: &'v Value, name: &str| {
        within
            .get(name)
            .or_else(|| within.get(name.parse::<usize>().ok()?))
    };
    value
        .get(path)
        .or_else(|| path.split('.').try_fold(value, step))
}

/// A clause that says what is wrong and how to mend it.
impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if self.path.is_empty() {
            "it".to_owned()
        } else {
            format!("`{}`", self.path)
        };
        match &self.found {
            Some(found) => write!(
                f,
                "{name} is {}, which {} cannot be compared with; give both one type",
                brief(found),
                brief(&self.wanted)
            ),
            None => write!(
                f,
                "{name} is missing; check its spelling and nesting, declare it in the schema, or match `$absent`"
            ),
        }
    }
}
