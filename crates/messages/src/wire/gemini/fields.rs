//! The fields of an object, whose names Google takes in camelCase and in snake_case.

use std::borrow::Cow;

use serde_json::Value;

use crate::wire::{Object, Raw};

/// Fields that are not searched for calls: bytes, and prose that may quote a malformed call.
const OPAQUE: [&str; 3] = ["inlineData", "thoughtSignature", "finishMessage"];

/// The fields of an object that are not null, under their names in camelCase.
pub(super) struct Fields<'a>(Vec<(Cow<'a, str>, Raw<'a>)>);

impl<'a> Fields<'a> {
    pub(super) fn read(object: Raw<'a>) -> Result<Self, String> {
        let mut fields = Object::read(object)?.into_fields();
        for (name, _) in &mut fields {
            *name = camel_case(std::mem::take(name));
        }
        Ok(Self(fields))
    }

    /// Takes a field out. If the object repeats it, the others stay.
    pub(super) fn take(&mut self, name: &str) -> Option<Raw<'a>> {
        let position = self.0.iter().position(|(key, _)| key == name)?;
        Some(self.0.swap_remove(position).1)
    }

    /// Takes out the text of a field, which is empty if there is no such field.
    pub(super) fn take_text(&mut self, name: &str) -> String {
        let text = self.take(name).map(Raw::text_or_json);
        text.unwrap_or_default().into_owned()
    }

    /// Takes out the items of a field, of which there are none if there is no such field.
    pub(super) fn take_list(&mut self, name: &str) -> Result<Vec<Raw<'a>>, String> {
        match self.take(name) {
            Some(list) => list.read().map_err(|why| format!("`{name}`: {why}")),
            None => Ok(Vec::new()),
        }
    }

    /// Takes a field out, and says whether it was `true`.
    pub(super) fn take_flag(&mut self, name: &str) -> bool {
        self.take(name).is_some_and(|flag| flag.json() == "true")
    }

    /// Fails if a field that was not taken could hold a call. Any object or list could be a new kind
    /// of call, unless it is among `skipped`.
    pub(super) fn finish(self, skipped: &[&str]) -> Result<(), String> {
        for (name, value) in self.0 {
            let has_fields = value.is_object() || value.is_list();
            if has_fields && !skipped.contains(&&*name) {
                return Err(format!("`{name}` may hold a tool call, and cannot be read"));
            }
            if !OPAQUE.contains(&&*name) {
                value.skip().map_err(|why| format!("`{name}`: {why}"))?;
            }
        }
        Ok(())
    }
}

fn camel_case(name: Cow<'_, str>) -> Cow<'_, str> {
    if !name.contains('_') {
        return name;
    }
    let mut words = name.split('_');
    let mut joined = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        if let Some(first) = letters.next() {
            joined.push(first.to_ascii_uppercase());
            joined += letters.as_str();
        }
    }
    joined.into()
}

/// The field of `object` that has this name in camelCase, however it is spelled there, or null.
pub(super) fn field<'a>(object: &'a Value, name: &str) -> &'a Value {
    if let Value::Object(fields) = object {
        for (key, value) in fields {
            if camel_case(key.into()) == name {
                return value;
            }
        }
    }
    &Value::Null
}
