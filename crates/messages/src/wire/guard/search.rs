//! Walks a value that is not read, and notes each place that may hold a call.

use std::fmt::Write;

use super::shape::{self, Identity};
use crate::ToolCall;
use crate::wire::{Object, Raw};

/// How deep a search goes. What lies deeper may hold anything.
const MAX_DEPTH: usize = 100;

/// The calls and results that were seen in what was not read.
#[derive(Default)]
pub(in crate::wire) struct Unread {
    found: Vec<Found>,
    /// Whether an object or a list was met that a reader of another format may know.
    pub(in crate::wire) has_unknown_structure: bool,
}

struct Found {
    /// A path such as `blocks[1].call`. It is empty for the value that was searched.
    place: String,
    identity: Identity,
}

impl Unread {
    /// Searches the value of `key`, which is empty for an item of a list.
    pub(in crate::wire) fn search(&mut self, key: &str, value: Raw<'_>) {
        if could_find_anything(key, value.json()) {
            self.walk(&mut key.to_owned(), key, value, 0);
        }
    }

    /// Searches the value of a key that the reader does not know.
    pub(super) fn search_unknown(&mut self, key: &str, value: Raw<'_>) {
        let is_empty = matches!(value.json(), "[]" | "{}");
        self.has_unknown_structure |= (value.is_list() || value.is_object()) && !is_empty;
        self.search(key, value);
    }

    /// Searches those of these fields that are present.
    pub(in crate::wire) fn search_each(&mut self, fields: &[(&str, Option<Raw<'_>>)]) {
        for &(key, field) in fields {
            if let Some(value) = field {
                self.search(key, value);
            }
        }
    }

    /// Adds what another search found.
    pub(in crate::wire) fn append(&mut self, other: Self) {
        self.found.extend(other.found);
        self.has_unknown_structure |= other.has_unknown_structure;
    }

    /// Forgets what was found of the call with this id.
    pub(in crate::wire) fn forget(&mut self, id: &str) {
        self.found.retain(|found| !found.identity.has_id(id));
    }

    /// Fails unless all that was found is a copy of one of `calls` or of its result.
    pub(in crate::wire) fn allow_only<'c>(
        &self,
        calls: impl Iterator<Item = &'c ToolCall> + Clone,
    ) -> Result<(), String> {
        for Found { place, identity } in &self.found {
            if calls.clone().any(|call| identity.is_of(call)) {
                continue;
            }
            let subject = if place.is_empty() {
                "it".to_owned()
            } else {
                format!("`{place:.200}`")
            };
            return Err(format!(
                "{subject} may be a tool call or its result, and cannot be read"
            ));
        }
        Ok(())
    }

    /// `key` is the nearest key above `value`.
    fn walk(&mut self, place: &mut String, key: &str, value: Raw<'_>, depth: usize) {
        if depth > MAX_DEPTH {
            self.note(place, Identity::default());
        } else if value.is_object() {
            match Object::read(value) {
                Ok(object) => self.walk_object(place, key, &object, depth),
                Err(_) => self.note(place, Identity::default()),
            }
        } else if value.is_list() {
            self.walk_list(place, key, value, depth);
        } else if let Some(text) = value.text() {
            self.walk_text(place, key, &text, depth);
        }
    }

    fn walk_object(&mut self, place: &mut String, key: &str, object: &Object<'_>, depth: usize) {
        let is_call = shape::is_call(key, object);
        if is_call {
            self.note(place, Identity::of(object));
        }
        let length = place.len();
        for (key, value) in object.fields() {
            // The call may prove to be a copy, and another may lie beside its own fields.
            if (is_call && shape::is_field_of_call(key)) || shape::is_schema(key, value) {
                continue;
            }
            if length > 0 {
                place.push('.');
            }
            place.push_str(key);
            self.walk(place, key, value, depth + 1);
            place.truncate(length);
        }
    }

    fn walk_list(&mut self, place: &mut String, key: &str, list: Raw<'_>, depth: usize) {
        let length = place.len();
        let items: Vec<Raw<'_>> = list.read().unwrap_or_default();
        for (index, item) in items.into_iter().enumerate() {
            // Writing to a string cannot fail.
            let _ = write!(place, "[{index}]");
            if item.json().starts_with('"') && shape::is_key_of_calls(key) {
                self.note(place, Identity::default());
            } else {
                self.walk(place, key, item, depth + 1);
            }
            place.truncate(length);
        }
    }

    fn walk_text(&mut self, place: &mut String, key: &str, text: &str, depth: usize) {
        if shape::is_attribute_of_call(key) {
            self.note(place, Identity::default());
        } else if text.trim_start().starts_with(['{', '[', '"']) {
            for document in serde_json::Deserializer::from_str(text).into_iter() {
                match document {
                    Ok(inner) => self.walk(place, key, inner, depth + 1),
                    Err(_) if shape::mentions_call(text) => {
                        return self.note(place, Identity::default());
                    }
                    Err(_) => return,
                }
            }
        }
    }

    fn note(&mut self, place: &str, identity: Identity) {
        self.found.push(Found {
            place: place.to_owned(),
            identity,
        });
    }
}

/// A quick test that spares most values a search.
fn could_find_anything(key: &str, json: &str) -> bool {
    if let Some(text) = json.strip_prefix('"') {
        let may_be_json = text.starts_with(['{', '[', '\\', ' ']);
        return may_be_json || shape::is_attribute_of_call(key);
    }
    let has_content = json.starts_with(['{', '[']) && json.len() > 2;
    has_content && (shape::has_clue(json) || shape::has_clue(key))
}
