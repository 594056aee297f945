//! The order of a schema's properties, which a [`Value`] does not keep.
//!
//! A model writes fields in that order, so `reasoning` helps only if it comes before `answer`.

mod written;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

pub use written::WrittenJson;

/// The order in which the `properties` of some schemas were written.
#[derive(Clone, Debug, Default)]
pub struct KeyOrder(Vec<Properties>);

/// One `properties` object, and its names in order.
#[derive(Clone, Debug)]
struct Properties {
    value: Value,
    names: Vec<String>,
}

impl KeyOrder {
    /// The order in a text of JSON. There is none in any other text.
    pub fn of_json(text: &str) -> Self {
        let written = serde_json::from_str::<WrittenJson>(text);
        written.map(|written| written.order).unwrap_or_default()
    }

    /// The order of each `required` list in `schema`.
    pub fn of_required(schema: &Value) -> Self {
        let mut order = Self::default();
        let mut unvisited = vec![schema];
        while let Some(value) = unvisited.pop() {
            match value {
                Value::Array(items) => unvisited.extend(items),
                Value::Object(fields) => unvisited.extend(fields.values()),
                _ => {}
            }
            if let Value::Object(properties) = &value["properties"] {
                let names = required_first(properties, &value["required"]);
                order.0.push(Properties {
                    value: value["properties"].clone(),
                    names: names.into_iter().cloned().collect(),
                });
            }
        }
        order
    }

    /// `body` as text, with properties in the order that `orders` has for them. Where it has none,
    /// they follow their schema's `required` list.
    pub fn write(body: &Value, orders: &[&Self]) -> String {
        let ordered = Ordered {
            value: body,
            names: None,
            orders,
        };
        serde_json::to_string(&ordered).unwrap_or_else(|_| body.to_string())
    }
}

/// The names in `properties`, in the order of `required` and then in their own.
fn required_first<'a>(properties: &'a Map<String, Value>, required: &Value) -> Vec<&'a String> {
    let mut names: Vec<&String> = properties.keys().collect();
    // A build in which `serde_json` keeps the order has not sorted them.
    if names.is_sorted()
        && let Value::Array(required) = required
    {
        let position = |name: &String| required.iter().position(|listed| listed == name);
        names.sort_by_cached_key(|name| position(name).unwrap_or(usize::MAX));
    }
    names
}

/// A value to write.
struct Ordered<'a> {
    value: &'a Value,
    /// The order of its keys, if it is a `properties` object.
    names: Option<Vec<&'a String>>,
    orders: &'a [&'a KeyOrder],
}

impl<'a> Ordered<'a> {
    fn inner(&self, value: &'a Value, names: Option<Vec<&'a String>>) -> Self {
        Self {
            value,
            names,
            orders: self.orders,
        }
    }

    /// The order of this schema's properties. Those that were adapted to a provider are no longer
    /// equal to what was written, and are known by their names.
    fn property_names(&self) -> Option<Vec<&'a String>> {
        let value = &self.value["properties"];
        let properties = value.as_object()?;
        let has_same_names = |known: &&Properties| {
            known.names.len() == properties.len()
                && known.names.iter().all(|name| properties.contains_key(name))
        };
        let known = self.orders.iter().flat_map(|order| &order.0);
        let mut candidates = known.filter(has_same_names);
        let equal = candidates.clone().find(|known| known.value == *value);
        match equal.or_else(|| candidates.next()) {
            Some(known) => Some(known.names.iter().collect()),
            None => Some(required_first(properties, &self.value["required"])),
        }
    }
}

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(names) = &self.names {
            let field = |name: &String| self.inner(&self.value[name], None);
            return serializer.collect_map(names.iter().map(|name| (name, field(name))));
        }
        match self.value {
            Value::Array(items) => {
                serializer.collect_seq(items.iter().map(|item| self.inner(item, None)))
            }
            Value::Object(fields) => serializer.collect_map(fields.iter().map(|(key, field)| {
                let names = match key.as_str() {
                    "properties" => self.property_names(),
                    _ => None,
                };
                (key, self.inner(field, names))
            })),
            scalar => scalar.serialize(serializer),
        }
    }
}
