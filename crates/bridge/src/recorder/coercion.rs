//! Telling what a framework does to any arguments from a change to them.
//!
//! Before a body runs, a framework converts each value to its parameter's type, fills in defaults,
//! and drops what the tool does not take.

use dryturn_messages::parse_json;
use dryturn_trajectory::same_value;
use serde_json::{Map, Value};

use crate::shape::Shape;

/// Whether `given` is what a framework makes of `asked`, for a tool with `schema`.
pub(super) fn is_coerced(asked: &Value, given: &Value, schema: &Value) -> bool {
    Shape::of(schema).is_coerced(asked, given)
}

/// Fills in each field that `arguments` lack and for which `schema` states a default.
pub(super) fn add_defaults(arguments: &mut Value, schema: &Value) {
    Shape::of(schema).add_defaults(arguments);
}

impl Shape<'_> {
    fn add_defaults(&self, value: &mut Value) {
        let Value::Object(fields) = value else {
            return;
        };
        for (name, field) in fields.iter_mut() {
            self.property(name).add_defaults(field);
        }
        // In a union of objects, nothing says whose defaults apply.
        let declared: Vec<_> = self.says("properties").collect();
        let [Value::Object(properties)] = declared[..] else {
            return;
        };
        for name in properties.keys() {
            if let Some(default) = self.property(name).says("default").next() {
                fields.entry(name).or_insert_with(|| default.clone());
            }
        }
    }

    fn is_coerced(&self, asked: &Value, given: &Value) -> bool {
        match (asked, given) {
            (Value::Object(asked), Value::Object(given)) => self.are_coerced_fields(asked, given),
            (Value::Array(asked), Value::Array(given)) => {
                let item = self.item();
                let mut pairs = asked.iter().zip(given);
                asked.len() == given.len()
                    && pairs.all(|(asked, given)| item.is_coerced(asked, given))
            }
            (Value::String(asked), Value::String(given)) => self.is_same_text(asked, given),
            (Value::String(asked), _) => {
                parse_json(asked).is_ok_and(|asked| self.is_coerced(&asked, given))
            }
            // A decimal has no form in JSON but text.
            (Value::Number(_), Value::String(given)) => {
                parse_json(given).is_ok_and(|given| same_value(asked, &given))
            }
            (Value::Number(_), Value::Bool(given)) => same_value(asked, &u8::from(*given).into()),
            _ => same_value(asked, given),
        }
    }

    fn are_coerced_fields(&self, asked: &Map<String, Value>, given: &Map<String, Value>) -> bool {
        let is_kept = |(name, value): (&String, &Value)| match given.get(name) {
            Some(given) => self.property(name).is_coerced(value, given),
            None => self.lacks(name) || self.property(name).is_default(value),
        };
        let mut added = given.iter().filter(|(name, _)| !asked.contains_key(*name));
        asked.iter().all(is_kept) && added.all(|(name, it)| self.property(name).is_default(it))
    }

    /// Whether the schema lists its properties, and takes none of this name.
    fn lacks(&self, name: &str) -> bool {
        self.says("properties").next().is_some()
            && self.says("additionalProperties").all(|more| more == false)
            && !self.declares(name)
    }

    /// Whether leaving it out means `value`. Where no default is stated, only an empty value does.
    fn is_default(&self, value: &Value) -> bool {
        match self.says("default").next() {
            Some(default) if default.is_object() => same_value(default, value),
            Some(default) => self.is_coerced(default, value),
            None => match value {
                Value::Null => true,
                Value::Array(items) => items.is_empty(),
                Value::Object(fields) => fields.is_empty(),
                _ => false,
            },
        }
    }

    fn is_same_text(&self, asked: &str, given: &str) -> bool {
        match self.says("format").find_map(Value::as_str) {
            Some("uuid") => asked.eq_ignore_ascii_case(given),
            Some("date-time") => asked.replace('Z', "+00:00") == given.replace('Z', "+00:00"),
            _ => asked == given,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::is_coerced;

    fn schema() -> Value {
        json!({
            "properties": {
                "pence": {"type": "integer"},
                "currency": {"default": "GBP"},
                "at": {"anyOf": [{"format": "date-time"}, {"type": "null"}]},
                "lines": {"items": {"$ref": "#/$defs/line"}},
                "loop": {"$ref": "#/properties/loop"},
            },
            "$defs": {"line": {"properties": {"count": {"default": 1}}}},
        })
    }

    #[test]
    fn types_defaults_and_unknown_fields_are_no_change() {
        for (asked, given) in [
            (json!({"pence": "42"}), json!({"pence": 42.0})),
            (json!({"pence": 42.5}), json!({"pence": "42.50"})),
            (
                json!({}),
                json!({"currency": "GBP", "at": null, "lines": []}),
            ),
            (json!({"lines": "[{}]"}), json!({"lines": [{"count": 1}]})),
            (json!({"mood": "sad", "loop": 1}), json!({"loop": true})),
            (
                json!({"at": "2027-01-02T10:00:00Z"}),
                json!({"at": "2027-01-02T10:00:00+00:00"}),
            ),
        ] {
            assert!(is_coerced(&asked, &given, &schema()), "{asked} {given}");
        }
    }

    #[test]
    fn another_value_is_a_change() {
        for (asked, given) in [
            (json!({"pence": "42"}), json!({"pence": 4200})),
            (json!({"pence": 42.5}), json!({"pence": 42})),
            (json!({"pence": "042"}), json!({"pence": "42"})),
            (json!({"pence": 42}), json!({})),
            (json!({}), json!({"pence": 42})),
            (json!({}), json!({"currency": "USD"})),
            (json!({}), json!({"currency": null})),
            (json!({"currency": "USD"}), json!({})),
            (json!({"lines": [{}]}), json!({"lines": [{"count": 2}]})),
            (json!({"lines": [{}]}), json!({"lines": [{}, {}]})),
        ] {
            assert!(!is_coerced(&asked, &given, &schema()), "{asked} {given}");
        }
        assert!(!is_coerced(&json!({"a": 1}), &json!({}), &Value::Null));
    }
}
