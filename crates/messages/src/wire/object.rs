//! A JSON object whose keys have been read, and whose values have not.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::Raw;

/// An object with its values left unparsed. A key whose value is null counts as absent.
pub struct Object<'a> {
    raw: Raw<'a>,
    fields: Vec<(Cow<'a, str>, Raw<'a>)>,
}

impl<'a> Object<'a> {
    /// Reads the keys of `raw`. It fails if that is no object.
    pub fn read(raw: Raw<'a>) -> Result<Self, String> {
        if !raw.is_object() {
            return Err("it is not an object".to_owned());
        }
        let Fields(fields) = raw.read()?;
        Ok(Self { raw, fields })
    }

    /// The whole object.
    pub fn raw(&self) -> Raw<'a> {
        self.raw
    }

    /// Its keys and values in order, with any key that is repeated.
    pub fn fields(&self) -> impl Iterator<Item = (&str, Raw<'a>)> {
        self.fields.iter().map(|(key, value)| (&**key, *value))
    }

    pub(super) fn into_fields(self) -> Vec<(Cow<'a, str>, Raw<'a>)> {
        self.fields
    }

    /// The first value under `key`.
    pub fn get(&self, key: &str) -> Option<Raw<'a>> {
        let (_, value) = self.fields().find(|(name, _)| *name == key)?;
        Some(value)
    }

    /// Whether it has a value under `key`.
    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The string under `key`, if that is one.
    pub fn text(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.text()
    }

    /// The objects in the list under `key`. Whatever else is there is left out, so this serves to
    /// recognise a format and not to read it.
    pub fn objects(&self, key: &str) -> Vec<Self> {
        let Some(list) = self.get(key).filter(|value| value.is_list()) else {
            return Vec::new();
        };
        let items: Vec<Raw<'a>> = list.read().unwrap_or_default();
        items.into_iter().flat_map(Self::read).collect()
    }
}

/// A key, borrowed from its document unless it has an escape.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Key<'a>(#[serde(borrow)] pub(super) Cow<'a, str>);

struct Fields<'a>(Vec<(Cow<'a, str>, Raw<'a>)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Key(key), value)) = map.next_entry()? {
            if let Some(value) = value {
                self.0.push((key, value));
            }
        }
        Ok(self)
    }
}
