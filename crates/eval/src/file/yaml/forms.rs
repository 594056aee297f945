//! The ways in which a value may be written.
//!
//! Serde's untagged enums would say these in fewer lines, but they lose the place and the cause of
//! every error inside them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use serde::de::value::{
    MapAccessDeserializer, MapDeserializer, SeqAccessDeserializer, StrDeserializer,
};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// A value with the place where it was written.
pub(crate) struct At<T> {
    pub(crate) value: T,
    pub(crate) defined: serde_saphyr::Location,
}

impl<T> At<T> {
    /// Where it stands in the text of its file.
    pub(crate) fn bytes(&self) -> Option<Range<usize>> {
        let span = self.defined.span();
        let start = usize::try_from(span.byte_offset()?).ok()?;
        let length = usize::try_from(span.byte_len()?).ok()?;
        Some(start..start + length)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = serde_saphyr::Spanned::deserialize(deserializer)?;
        Ok(Self {
            value: spanned.value,
            defined: spanned.defined,
        })
    }
}

/// A value that has a short form: a scalar, a list, or the whole `T`.
pub(crate) enum Form<T> {
    Nothing,
    Text(String),
    /// A number or a boolean, whose own spelling is in the source.
    Scalar(Value),
    List(Vec<String>),
    Whole(T),
}

/// A [`Form`] once its short forms have all been read as text.
pub(crate) enum Written<T> {
    Short(Vec<String>),
    Whole(T),
}

/// For a [`Form`] that is only ever text or a list.
pub(crate) enum NoKeys {}

impl<'de> Deserialize<'de> for NoKeys {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(de::Error::custom(
            "expected text or a list of texts; put it in quotes if it has `: `",
        ))
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Form<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FormVisitor(PhantomData))
    }
}

struct FormVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for FormVisitor<T> {
    type Value = Form<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a list, or keys and values")
    }

    fn visit_unit<E>(self) -> Result<Form<T>, E> {
        Ok(Form::Nothing)
    }

    fn visit_none<E>(self) -> Result<Form<T>, E> {
        Ok(Form::Nothing)
    }

    fn visit_str<E>(self, text: &str) -> Result<Form<T>, E> {
        Ok(Form::Text(text.to_owned()))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Form<T>, E> {
        Ok(Form::Scalar(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Form<T>, E> {
        Ok(Form::Scalar(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Form<T>, E> {
        Ok(Form::Scalar(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Form<T>, E> {
        Ok(Form::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Form<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Form::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Form<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields)).map(Form::Whole)
    }
}

/// A list of texts or maps, where one may stand alone.
pub(crate) struct OneOrList<T>(pub(crate) Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrList<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_any(OneOrListVisitor(PhantomData))
            .map(Self)
    }
}

struct OneOrListVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrListVisitor<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text, a list, or keys and values")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
        Ok(vec![T::deserialize(StrDeserializer::new(text))?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Vec<T>, A::Error> {
        Ok(vec![T::deserialize(MapAccessDeserializer::new(fields))?])
    }
}

/// An enum written as `name: argument` or, with no argument, as a bare `name`.
pub(crate) struct Entry<T>(pub(crate) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entry<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_any(EntryVisitor(PhantomData))
            .map(Self)
    }
}

struct EntryVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for EntryVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name, or `name: argument`")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<T, E> {
        self.visit_map(MapDeserializer::new(std::iter::once((name.to_owned(), ()))))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<T, A::Error> {
        let entry = T::deserialize(MapAccessDeserializer::new(&mut fields))?;
        match fields.next_key::<String>()? {
            Some(second) => Err(de::Error::custom(format!(
                "an entry has one key; indent `{second}` under it, or begin the next with `-`"
            ))),
            None => Ok(entry),
        }
    }
}

/// For `#[serde(deserialize_with)]`: a key whose value is null is still there.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
