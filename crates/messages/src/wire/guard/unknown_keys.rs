//! Searches the keys that a derived `Deserialize` ignores, in the same pass that reads the others.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::StrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::Unread;
use crate::wire::Raw;
use crate::wire::object::Key;

impl<'a> Raw<'a> {
    /// Reads it as a struct, and searches each key that the struct does not name.
    pub(in crate::wire) fn read_noting<T: Deserialize<'a>>(
        self,
        unread: &mut Unread,
    ) -> Result<T, String> {
        let mut deserializer = serde_json::Deserializer::from_str(self.json());
        let read = Noting::new(unread).deserialize(&mut deserializer);
        read.map_err(|error| crate::json_fault(&error))
    }
}

/// Wraps each of serde's parts, from a seed down to the deserializer of an ignored value.
pub(in crate::wire) struct Noting<'n, T> {
    inner: T,
    /// The key of the value that is being read.
    key: &'n str,
    unread: &'n mut Unread,
}

impl<'n, T> Noting<'n, PhantomData<T>> {
    /// A seed that reads a `T`.
    pub(in crate::wire) fn new(unread: &'n mut Unread) -> Self {
        wrap(PhantomData, "", unread)
    }
}

fn wrap<'n, T>(inner: T, key: &'n str, unread: &'n mut Unread) -> Noting<'n, T> {
    Noting { inner, key, unread }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Noting<'_, S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<S::Value, D::Error> {
        self.inner
            .deserialize(wrap(deserializer, self.key, self.unread))
    }
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Noting<'_, D> {
    type Error = D::Error;

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.unread
            .search_unknown(self.key, Raw::deserialize(self.inner)?);
        visitor.visit_unit()
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.deserialize_map(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner
            .deserialize_map(wrap(visitor, self.key, self.unread))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner
            .deserialize_seq(wrap(visitor, self.key, self.unread))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner
            .deserialize_option(wrap(visitor, self.key, self.unread))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_newtype_struct(name, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_enum(name, variants, visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        tuple tuple_struct identifier
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Noting<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    fn visit_none<E: serde::de::Error>(self) -> Result<V::Value, E> {
        self.inner.visit_none()
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<V::Value, D::Error> {
        self.inner
            .visit_some(wrap(deserializer, self.key, self.unread))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<V::Value, A::Error> {
        self.inner.visit_seq(wrap(list, self.key, self.unread))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.inner.visit_map(NotingMap {
            map,
            key: Cow::Borrowed(""),
            unread: self.unread,
        })
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Noting<'_, A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.inner
            .next_element_seed(wrap(seed, self.key, self.unread))
    }
}

/// Keeps each key until its value is read.
struct NotingMap<'n, 'de, A> {
    map: A,
    key: Cow<'de, str>,
    unread: &'n mut Unread,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for NotingMap<'_, 'de, A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        let Some(Key(key)) = self.map.next_key()? else {
            return Ok(None);
        };
        self.key = key;
        seed.deserialize(StrDeserializer::new(&self.key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.map.next_value_seed(wrap(seed, &self.key, self.unread))
    }
}
