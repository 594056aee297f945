//! Keys that several structs have in common, declared once.
//!
//! `#[serde(flatten)]` copies the values aside before it reads them, which loses the place of each
//! and lets unknown keys through. Here every value is read straight from the file.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, Visitor};
use serde::forward_to_deserialize_any;

type Names = &'static [&'static str];

/// One mapping that has the keys of the struct `T`, and a key for each variant of the enum `S`.
pub(crate) struct WithShared<S, T> {
    /// The shared keys that were written, in order.
    pub(crate) shared: Vec<S>,
    pub(crate) own: T,
}

impl<'de, S: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for WithShared<S, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut shared = Vec::new();
        let own = T::deserialize(OwnDeserializer {
            deserializer,
            shared: &mut shared,
        })?;
        Ok(Self { shared, own })
    }
}

/// What the struct is read from. It learns the struct's keys when the struct asks to be read.
struct OwnDeserializer<'a, D, S> {
    deserializer: D,
    shared: &'a mut Vec<S>,
}

impl<'de, D: Deserializer<'de>, S: Deserialize<'de>> Deserializer<'de>
    for OwnDeserializer<'_, D, S>
{
    type Error = D::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        own: Names,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        let known = KnownKeys {
            own,
            shared: variants_of::<S>(),
        };
        let visitor = OwnVisitor {
            visitor,
            known,
            shared: self.shared,
        };
        self.deserializer.deserialize_struct(name, own, visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, D::Error> {
        Err(de::Error::custom("only a struct can have shared keys"))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// Gives the struct's visitor the mapping without its shared keys.
struct OwnVisitor<'a, V, S> {
    visitor: V,
    known: KnownKeys,
    shared: &'a mut Vec<S>,
}

impl<'de, V: Visitor<'de>, S: Deserialize<'de>> Visitor<'de> for OwnVisitor<'_, V, S> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.visitor.expecting(f)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<V::Value, A::Error> {
        self.visitor.visit_map(OwnEntries {
            entries,
            known: self.known,
            shared: self.shared,
        })
    }
}

/// Yields the struct's own entries, and reads those between them into `shared`.
struct OwnEntries<'a, A, S> {
    entries: A,
    known: KnownKeys,
    shared: &'a mut Vec<S>,
}

impl<'de, A: MapAccess<'de>, S: Deserialize<'de>> MapAccess<'de> for OwnEntries<'_, A, S> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        while let Some(key) = self.entries.next_key_seed(self.known)? {
            match key {
                Key::Own(name) => return seed.deserialize(StrDeserializer::new(name)).map(Some),
                Key::Shared(name) => {
                    let entry = OneEntry {
                        name,
                        entries: &mut self.entries,
                    };
                    self.shared
                        .push(S::deserialize(MapAccessDeserializer::new(entry))?);
                }
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.entries.next_value_seed(seed)
    }
}

/// The entry whose key was just read. An enum reads it once, as a variant and its value.
struct OneEntry<'a, A> {
    name: &'static str,
    entries: &'a mut A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for OneEntry<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        seed.deserialize(StrDeserializer::new(self.name)).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.entries.next_value_seed(seed)
    }
}

enum Key {
    Own(&'static str),
    Shared(&'static str),
}

/// Reads a key, and refuses one that is in neither list.
#[derive(Clone, Copy)]
struct KnownKeys {
    own: Names,
    shared: Names,
}

impl KnownKeys {
    /// Both lists as one. Serde's error wants a `'static` list, so each is made once and kept.
    fn all(self) -> Names {
        static KEPT: Mutex<BTreeSet<Names>> = Mutex::new(BTreeSet::new());
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let all = [self.own, self.shared].concat();
        if let Some(&all) = kept.get(all.as_slice()) {
            return all;
        }
        let all: Names = all.leak();
        kept.insert(all);
        all
    }
}

impl<'de> DeserializeSeed<'de> for KnownKeys {
    type Value = Key;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Key, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for KnownKeys {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: de::Error>(self, key: &str) -> Result<Key, E> {
        let find_in = |names: Names| names.iter().copied().find(|name| *name == key);
        if let Some(name) = find_in(self.own) {
            Ok(Key::Own(name))
        } else if let Some(name) = find_in(self.shared) {
            Ok(Key::Shared(name))
        } else {
            Err(E::unknown_field(key, self.all()))
        }
    }
}

/// The names of an enum's variants, which its derived `Deserialize` tells any deserializer.
fn variants_of<'de, S: Deserialize<'de>>() -> Names {
    let mut names: Names = &[];
    // There is no value to read, so the result is always an error.
    let _ = S::deserialize(VariantNames(&mut names));
    names
}

struct VariantNames<'a>(&'a mut Names);

impl<'de> Deserializer<'de> for VariantNames<'_> {
    type Error = de::value::Error;

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: Names,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = variants;
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        // An empty message allocates nothing, and this runs for every scenario.
        Err(de::Error::custom(""))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
