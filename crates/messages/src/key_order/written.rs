//! Reading JSON or YAML without losing the order of its properties.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{KeyOrder, Properties};

/// A JSON value, with the order that its schemas' properties had in the source.
#[derive(Clone, Debug)]
pub struct WrittenJson {
    /// The value.
    pub value: Value,
    /// The order.
    pub order: KeyOrder,
}

impl<'de> Deserialize<'de> for WrittenJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut order = KeyOrder::default();
        let value = Tree::deserialize(deserializer)?.into_value(&mut order);
        Ok(Self { value, order })
    }
}

#[cfg(feature = "schemars")]
impl schemars::JsonSchema for WrittenJson {
    fn inline_schema() -> bool {
        Value::inline_schema()
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        Value::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Value::json_schema(generator)
    }
}

/// JSON whose objects keep their order.
enum Tree {
    Scalar(Value),
    List(Vec<Tree>),
    Object(Vec<(String, Tree)>),
}

impl Tree {
    /// Its value. The order of each `properties` object in it is added to `order`.
    fn into_value(self, order: &mut KeyOrder) -> Value {
        match self {
            Self::Scalar(value) => value,
            Self::List(items) => items
                .into_iter()
                .map(|item| item.into_value(order))
                .collect(),
            Self::Object(fields) => {
                let mut object = Map::new();
                for (key, field) in fields {
                    let value = if key == "properties" {
                        field.into_properties(order)
                    } else {
                        field.into_value(order)
                    };
                    object.insert(key, value);
                }
                object.into()
            }
        }
    }

    fn into_properties(self, order: &mut KeyOrder) -> Value {
        let Self::Object(fields) = self else {
            return self.into_value(order);
        };
        let mut names = Vec::new();
        let mut properties = Map::new();
        for (name, schema) in fields {
            if properties
                .insert(name.clone(), schema.into_value(order))
                .is_none()
            {
                names.push(name);
            }
        }
        let value = Value::Object(properties);
        order.0.push(Properties {
            value: value.clone(),
            names,
        });
        value
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TreeVisitor)
    }
}

struct TreeVisitor;

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_none<E>(self) -> Result<Tree, E> {
        Ok(Tree::Scalar(Value::Null))
    }

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Tree, E> {
        Ok(Tree::Scalar(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Tree, E> {
        Ok(Tree::Scalar(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Tree, E> {
        Ok(Tree::Scalar(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Tree, E> {
        Ok(Tree::Scalar(value.into()))
    }

    fn visit_str<E>(self, value: &str) -> Result<Tree, E> {
        Ok(Tree::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Tree, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(item);
        }
        Ok(Tree::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Tree, A::Error> {
        let mut fields = Vec::new();
        while let Some(field) = access.next_entry()? {
            fields.push(field);
        }
        Ok(Tree::Object(fields))
    }
}
