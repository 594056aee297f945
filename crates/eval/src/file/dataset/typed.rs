//! Datasets in Rust: each row is read into the user's own struct.

use std::path::PathBuf;
use std::sync::Arc;

use dryturn_messages::parse_json;
use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Error as _, IntoDeserializer, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};
use serde_json::{Error, Value};

use super::cells::{Row, column_key};
use crate::scenario::RustDataset;
use crate::{Place, Scenario, Suite};

impl Suite {
    /// Adds a scenario for each row of `file`, named `NAME [row N]`. The formats are those of
    /// [`read_rows`](crate::read_rows), and a relative path begins at the current folder.
    ///
    /// Each field of the struct `T` needs a column of its name, in any letter case. A blank cell is
    /// `None` in an `Option`, and a text cell is read as JSON where the field is not text.
    /// `scenario` is called once to check a row and again to run it.
    ///
    /// ```
    /// use dryturn_eval::checks::contains;
    /// use dryturn_eval::{Plan, Suite, scenario};
    ///
    /// #[derive(serde::Deserialize)]
    /// struct Order {
    ///     question: String,
    ///     total: u32,
    /// }
    ///
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let folder = tempfile::tempdir()?;
    /// # let file = folder.path().join("orders.csv");
    /// std::fs::write(&file, "Question;Total\nWhat did I pay?;42\n")?;
    /// let suite = Suite::default().dataset(file, |order: Order| {
    ///     scenario("the total is given")
    ///         .input(order.question)
    ///         .live()
    ///         .expect(contains(order.total.to_string()))
    /// });
    /// let plan = Plan::load(&[suite], &[])?;
    /// assert_eq!(plan.scenarios()[0].name(), "the total is given [row 1]");
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn dataset<T: DeserializeOwned>(
        mut self,
        file: impl Into<PathBuf>,
        scenario: impl Fn(T) -> Scenario + Send + Sync + 'static,
    ) -> Self {
        let columns = fields_of::<T>();
        self.datasets.push(RustDataset {
            file: file.into(),
            place: Place::caller(),
            columns,
            scenario: Arc::new(move |row| read(row, columns).map(&scenario)),
        });
        self
    }
}

fn read<T: DeserializeOwned>(row: &Row, fields: &[&'static str]) -> Result<T, String> {
    if fields.is_empty() {
        return Err(
            "`dataset` reads a row into a struct with named fields and no `flatten`".into(),
        );
    }
    let cells = fields.iter().filter_map(|&field| {
        let value = row.get(&column_key(field))?;
        Some((field, Cell { field, value }))
    });
    T::deserialize(MapDeserializer::new(cells)).map_err(|cause| cause.to_string())
}

/// The names of a struct's fields, which serde gives only to a deserializer. Other types have none.
fn fields_of<T: DeserializeOwned>() -> &'static [&'static str] {
    let mut fields = FieldNames(&[]);
    // It always fails, since it has no values to give.
    T::deserialize(&mut fields).ok();
    fields.0
}

struct FieldNames(&'static [&'static str]);

impl<'de> Deserializer<'de> for &mut FieldNames {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(Error::custom("there are no values"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.0 = fields;
        self.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// A cell, which is read as the type that its field asks for.
#[derive(Clone, Copy)]
struct Cell<'r> {
    field: &'static str,
    value: &'r Value,
}

impl Cell<'_> {
    /// Its value where text cannot stand. Text that is not JSON stays, for the error to show.
    fn parsed(self) -> Value {
        let Some(text) = self.value.as_str() else {
            return self.value.clone();
        };
        // Spreadsheets write TRUE and FALSE.
        if let Ok(flag) = text.trim().to_ascii_lowercase().parse() {
            return Value::Bool(flag);
        }
        parse_json(text).unwrap_or_else(|_| self.value.clone())
    }

    fn named<T>(self, read: Result<T, Error>) -> Result<T, Error> {
        read.map_err(|cause| Error::custom(format!("column `{}`: {cause}", self.field)))
    }
}

impl<'de> IntoDeserializer<'de, Error> for Cell<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Methods of a deserializer for types that are never text.
macro_rules! read_parsed {
    ($($method:ident($($unused:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, Error> {
            self.named(self.parsed().deserialize_any(visitor))
        }
    )*};
}

impl<'de> Deserializer<'de> for Cell<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.named(self.value.clone().deserialize_any(visitor))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Null => visitor.visit_none(),
            Value::String(text) if text.trim().is_empty() => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.named(self.value.clone().deserialize_enum(name, variants, visitor))
    }

    read_parsed! {
        deserialize_bool() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64()
        deserialize_seq() deserialize_map() deserialize_tuple(usize)
        deserialize_tuple_struct(&'static str, usize)
        deserialize_struct(&'static str, &'static [&'static str])
    }

    forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct identifier ignored_any
    }
}
