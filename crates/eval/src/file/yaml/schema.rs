//! The JSON Schema of each way in which a value may be written.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::forms::{At, Entry, Form, NoKeys, OneOrList};
use super::shared::WithShared;

/// The schema of a file that holds a `T`.
pub(crate) fn root_schema<T: JsonSchema>(title: &str) -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(any_scalar_is_text));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".to_owned(), title.into());
    schema.into()
}

/// The schema of a `T` with the types that it is read into, for a [`Shape`](super::Shape).
pub(crate) fn exact_schema<T: JsonSchema>() -> Value {
    let generator = SchemaSettings::draft07().into_generator();
    generator.into_root_schema_for::<T>().into()
}

/// Where text is wanted, `30` and `true` are read as they were typed.
fn any_scalar_is_text(schema: &mut Schema) {
    let is_free = schema.get("enum").is_none() && schema.get("const").is_none();
    match schema.get_mut("type").filter(|_| is_free) {
        Some(kind) if *kind == "string" => *kind = json!(["string", "number", "boolean"]),
        Some(kind) if *kind == json!(["string", "null"]) => {
            *kind = json!(["string", "number", "boolean", "null"])
        }
        _ => {}
    }
}

/// Adds the other names of a key, which schemars does not take from `#[serde(alias)]`.
pub(crate) fn aliases(key: &'static str, others: &'static [&str]) -> impl FnMut(&mut Schema) {
    move |schema| {
        schema.remove("required");
        if let Some(keys) = schema.get_mut("properties") {
            for other in others {
                keys[other] = keys[key].clone();
            }
        }
    }
}

impl<T: JsonSchema> JsonSchema for At<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("At{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

impl<T: JsonSchema> JsonSchema for Form<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Form{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let text = generator.subschema_for::<String>();
        let list = generator.subschema_for::<Vec<String>>();
        let whole = generator.subschema_for::<T>();
        json_schema!({"anyOf": [text, list, whole]})
    }
}

impl<T: JsonSchema> JsonSchema for OneOrList<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("OneOrList{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<T>();
        let list = generator.subschema_for::<Vec<T>>();
        json_schema!({"anyOf": [one, list]})
    }
}

impl JsonSchema for NoKeys {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "NoKeys".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        false.into()
    }
}

/// Each variant, and the bare names of those that can do without an argument.
impl<T: JsonSchema> JsonSchema for Entry<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let variants = variants::<T>(generator);
        let mut forms = Vec::new();
        for variant in &variants {
            if let Some(name) = variant["required"][0].as_str()
                && allows_null(&variant["properties"][name])
            {
                forms.push(json!({"const": name, "description": variant["description"]}));
            }
        }
        forms.extend(variants);
        json_schema!({"anyOf": forms})
    }
}

/// The struct, with an optional key for each variant of the enum.
impl<S: JsonSchema, T: JsonSchema> JsonSchema for WithShared<S, T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = T::json_schema(generator);
        for variant in variants::<S>(generator) {
            if let Some(name) = variant["required"][0].as_str()
                && let Ok(mut key) = Schema::try_from(variant["properties"][name].clone())
                && let Some(keys) = schema.get_mut("properties")
            {
                for note in ["description", "default"] {
                    if let Some(value) = variant.get(note) {
                        key.insert(note.to_owned(), value.clone());
                    }
                }
                keys[name] = key.into();
            }
        }
        schema
    }
}

/// The schema of each variant of the enum `T`.
fn variants<T: JsonSchema>(generator: &mut SchemaGenerator) -> Vec<Value> {
    match T::json_schema(generator).remove("oneOf") {
        Some(Value::Array(variants)) => variants,
        _ => Vec::new(),
    }
}

fn allows_null(schema: &Value) -> bool {
    let null = json!({"type": "null"});
    *schema == true
        || schema["type"][1] == "null"
        || schema["anyOf"]
            .as_array()
            .is_some_and(|forms| forms.contains(&null))
}
