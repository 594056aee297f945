//! The ways in which a value may be written.
//!
//! Serde's untagged enums would say these in fewer lines, but they lose the place and the cause of
//! every error inside them.

use std::fmt;
use std::marker::PhantomData;
use std::time::Duration;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::source::Source;
use crate::LoadError;

/// A value with the place where it was written.
pub(super) struct At<T> {
    pub(super) value: T,
    pub(super) defined: serde_saphyr::Location,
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
pub(super) enum Form<T> {
    Nothing,
    Text(String),
    /// A number or a boolean, whose own spelling is in the source.
    Scalar(Value),
    List(Vec<String>),
    Whole(T),
}

/// For a [`Form`] that is only ever text or a list.
pub(super) enum NoKeys {}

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

/// An enum written as `name: argument` or, with no argument, as a bare `name`.
pub(super) struct Entry<T>(pub(super) T);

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

impl Source {
    /// A value as it was typed, if it was read from this text.
    pub(super) fn typed<T>(&self, value: &At<T>) -> Option<&str> {
        let span = value.defined.span();
        let rest = self
            .text
            .get(usize::try_from(span.byte_offset()?).ok()?..)?;
        rest.get(..usize::try_from(span.byte_len()?).ok()?)
            .filter(|typed| !typed.is_empty())
    }

    /// The whole `T`, or else the texts of the short form, each as it was typed: `1.50` is not `1.5`.
    pub(super) fn texts<T>(&self, form: At<Form<T>>) -> Result<T, Vec<String>> {
        let typed = self.typed(&form);
        Err(match form.value {
            Form::Whole(whole) => return Ok(whole),
            Form::Nothing => Vec::new(),
            Form::Text(text) => vec![text],
            Form::Scalar(value) => vec![typed.map_or_else(|| value.to_string(), str::to_owned)],
            Form::List(texts) => texts,
        })
    }

    /// Text or a list of texts.
    pub(super) fn list(&self, form: At<Form<NoKeys>>) -> Vec<String> {
        let Err(texts) = self.texts(form);
        texts
    }

    /// The whole `T`, which `short` makes from one text or none.
    pub(super) fn whole<T>(
        &self,
        form: At<Form<T>>,
        short: impl FnOnce(Option<String>) -> Option<T>,
    ) -> Result<T, LoadError> {
        let place = self.place(&form);
        self.texts(form).or_else(|mut texts| match texts.len() {
            0 => short(None).ok_or_else(|| place.error("a value is missing here")),
            1 => short(texts.pop()).ok_or_else(|| place.error("expected keys and values")),
            _ => Err(place.error("expected one name, not a list")),
        })
    }

    /// `30s`, `8d`, `1h 30m`, or a number of seconds.
    pub(super) fn duration(&self, written: At<String>) -> Result<Duration, LoadError> {
        let seconds = written
            .value
            .parse()
            .ok()
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let duration = seconds.or_else(|| humantime::parse_duration(&written.value).ok());
        duration.ok_or_else(|| {
            self.place(&written).error(format!(
                "`{}` is not a duration such as `500ms`, `30s` or `8d`",
                written.value
            ))
        })
    }
}

/// For `#[serde(deserialize_with)]`: a key whose value is null is still there.
pub(super) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}
