//! Known values, kept by where they came from.

use serde_json::Value;

use super::name::{Name, Role, Words};
use super::text::{Form, tokens};
use super::{number, safe};
use crate::random::{hash, mix};

const MAX_SOURCES: usize = 512;
const MAX_VALUES: usize = 128;
const MAX_TEXT: usize = 300;
/// How many values are read from one result, row or input.
const MAX_READ: usize = 200;
const MAX_DEPTH: usize = 8;

/// Points to a value in an earlier result, which may differ when the conversation is played again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reference {
    pub(crate) call: u64,
    pub(crate) source: u64,
    /// Its place among the values that this call gave this source.
    pub(crate) nth: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Known {
    pub(crate) value: Value,
    /// The same for values of one row or object.
    pub(crate) group: u64,
    pub(crate) reference: Option<Reference>,
}

impl Known {
    /// A value that belongs to no row or result.
    pub(crate) fn standalone(value: Value) -> Self {
        Self {
            value,
            group: 0,
            reference: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The user gave it for an argument.
    Given,
    Input,
    Row,
    /// It is written in a check or in a tool's body.
    Literal,
    Result,
    Argument,
}

/// Values of one form from one place, such as a column, or a field of a tool's results.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub(crate) key: u64,
    pub(crate) name: Name,
    pub(crate) form: Form,
    pub(crate) origin: Origin,
    pub(crate) values: Vec<Known>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Pool {
    pub(crate) sources: Vec<Source>,
}

impl Pool {
    pub(crate) fn add(&mut self, origin: Origin, name: Name, known: Known) {
        if let Some(source) = self.source(origin, name, &known.value) {
            source.values.push(known);
        }
    }

    /// Where this value belongs, if it is of use and there is room.
    fn source(&mut self, origin: Origin, name: Name, value: &Value) -> Option<&mut Source> {
        let is_given = origin == Origin::Given;
        if !is_given && value.as_str().is_some_and(|text| text.len() > MAX_TEXT) {
            return None;
        }
        let form = Form::of(value)?;
        let key = mix(
            mix(name.words.key(), name.owner.key()),
            mix(origin as u64, form as u64),
        );
        let found = self.sources.iter().position(|source| source.key == key);
        let index = found.unwrap_or(self.sources.len());
        if found.is_none() && (is_given || index < MAX_SOURCES) {
            self.sources.push(Source {
                key,
                name,
                form,
                origin,
                values: Vec::new(),
            });
        }
        self.sources
            .get_mut(index)
            .filter(|source| is_given || source.values.len() < MAX_VALUES)
    }

    /// What a reference points to. If its call is gone, a like value from another call stands in.
    pub(crate) fn resolve(&self, reference: Reference, last_seen: &Value) -> Option<&Known> {
        let source = self
            .sources
            .iter()
            .find(|source| source.key == reference.source)?;
        let newest_first = || source.values.iter().rev();
        newest_first()
            .find(|known| known.reference == Some(reference))
            .or_else(|| newest_first().find(|known| known.value == *last_seen))
            .or_else(|| {
                newest_first().find(|known| {
                    known
                        .reference
                        .is_some_and(|other| other.nth == reference.nth)
                })
            })
    }
}

/// Reads the values in one row, input or result into a pool.
pub(crate) struct Reader<'a> {
    pool: &'a mut Pool,
    origin: Origin,
    /// The group of the outermost values. For a result, the id of its call.
    id: u64,
    left: usize,
    /// The folder that the result may list, and the scratch folder.
    listed: Option<(&'a str, &'a str)>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(pool: &'a mut Pool, origin: Origin, id: u64) -> Self {
        Self {
            pool,
            origin,
            id,
            left: MAX_READ,
            listed: None,
        }
    }

    /// Takes each short line to end with the name of a file in this folder, unless that looks like a file itself.
    pub(crate) fn list_folder(&mut self, folder: &'a str, scratch: &'a str) {
        let last = folder.rsplit('/').next().unwrap_or_default();
        if last == "." || !last.contains('.') {
            self.listed = Some((folder, scratch));
        }
    }

    fn listed_path(&self, line: &str) -> Option<String> {
        let (folder, scratch) = self.listed?;
        let is_short = line.split_whitespace().count() <= 3;
        let file = line
            .split_whitespace()
            .last()
            .filter(|file| is_short && !file.starts_with('/'))?;
        safe::join(folder, file, scratch)
    }

    pub(crate) fn read(&mut self, owner: Words, value: &Value) {
        self.value(
            Name {
                owner,
                ..Name::default()
            },
            value,
            self.id,
            0,
        );
    }

    fn value(&mut self, name: Name, value: &Value, group: u64, depth: usize) {
        if depth > MAX_DEPTH || self.left == 0 {
            return;
        }
        match value {
            Value::Object(fields) => {
                let owner = if name.words.all().is_empty() {
                    name.owner
                } else {
                    name.words
                };
                for (key, field) in sorted(fields) {
                    self.value(Name::new(key, owner), field, group, depth + 1);
                    // An object may be a map from ids to things.
                    if !matches!(Form::of_text(key), Form::Word | Form::Phrase)
                        && !key.contains('_')
                    {
                        self.keep(name, Value::from(key.as_str()), group);
                    }
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().take(32).enumerate() {
                    let group = if items.len() == 1 {
                        group
                    } else {
                        mix(group, index as u64)
                    };
                    self.value(name, item, group, depth + 1);
                }
            }
            Value::String(text) => match embedded_json(text) {
                Some(inner) => self.value(name, &inner, group, depth + 1),
                None => self.text(name, text, group),
            },
            Value::Number(_) => self.keep(name, value.clone(), group),
            Value::Bool(_) | Value::Null => {}
        }
    }

    fn text(&mut self, name: Name, text: &str, group: u64) {
        let has_lines = text.trim().contains('\n');
        for line in text.lines().take(64) {
            let group = if has_lines {
                mix(group, hash(line))
            } else {
                group
            };
            self.keep(name, Value::from(line), group);
            if let Some(path) = self.listed_path(line) {
                self.keep(Name::new("path", name.owner), path.into(), group);
            }
            if line.contains([' ', '\t', '=']) {
                self.words(name.owner, line, group);
            }
        }
    }

    fn words(&mut self, owner: Words, line: &str, group: u64) {
        for token in tokens(line).take(self.left) {
            let is_plain_word = Form::of_text(token.text) == Form::Word && !token.stands_out;
            let label = if is_plain_word { "" } else { token.label };
            let mut name = Name::new(label, owner);
            let Some(number) = token.number() else {
                self.keep(name, Value::from(token.text), group);
                continue;
            };
            if token.is_money {
                name = Name::new("amount", owner);
                self.keep(name, number::to_value(number * 100.0), group);
            } else if name.role == Role::Other {
                // In "order 7", 7 is the order's id.
                name = Name::new(&format!("{label} id"), owner);
            }
            self.keep(name, number::to_value(number), group);
        }
    }

    fn keep(&mut self, name: Name, value: Value, group: u64) {
        let Some(left) = self.left.checked_sub(1) else {
            return;
        };
        self.left = left;
        let Some(source) = self.pool.source(self.origin, name, &value) else {
            return;
        };
        let mut reference = None;
        if self.origin == Origin::Result {
            let previous = source
                .values
                .last()
                .and_then(|known| known.reference)
                .filter(|previous| previous.call == self.id);
            let nth = previous.map_or(0, |previous| previous.nth + 1);
            reference = Some(Reference {
                call: self.id,
                source: source.key,
                nth,
            });
        }
        source.values.push(Known {
            value,
            group,
            reference,
        });
    }
}

/// The object or array that a string holds, if it holds one.
pub(crate) fn embedded_json(text: &str) -> Option<Value> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    serde_json::from_str(text).ok()
}

/// In the order of their keys, which serde_json's `preserve_order` would otherwise change.
pub(crate) fn sorted(fields: &serde_json::Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut fields: Vec<_> = fields.iter().collect();
    fields.sort_by_key(|(key, _)| *key);
    fields
}
