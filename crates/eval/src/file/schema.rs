//! The JSON Schema of scenario files, for editors. It follows from the types that read them.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::FileSpec;
use super::config::ConfigSpec;
use super::forms::{At, Entry, Form, NoKeys};

/// The JSON Schema of a scenario file.
pub fn scenario_schema() -> Value {
    schema::<FileSpec>("dryturn scenarios")
}

/// The JSON Schema of `dryturn.yaml`.
pub fn config_schema() -> Value {
    schema::<ConfigSpec>("dryturn.yaml")
}

fn schema<T: JsonSchema>(title: &str) -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(any_scalar_is_text));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".to_owned(), title.into());
    schema.into()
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
pub(super) fn aliases(key: &'static str, others: &'static [&str]) -> impl FnMut(&mut Schema) {
    move |schema| {
        schema.remove("required");
        if let Some(keys) = schema.get_mut("properties") {
            others
                .iter()
                .for_each(|other| keys[other] = keys[key].clone());
        }
    }
}

/// A schema that stands in line, under the name of what it wraps.
macro_rules! inline {
    ($wrapper:ident, |$generator:ident| $schema:expr) => {
        impl<T: JsonSchema> JsonSchema for $wrapper<T> {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                format!("{}{}", stringify!($wrapper), T::schema_name()).into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

inline!(At, |generator| generator.subschema_for::<T>());
inline!(Form, |generator| json_schema!({
    "anyOf": [generator.subschema_for::<String>(), generator.subschema_for::<Vec<String>>(), generator.subschema_for::<T>()]
}));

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
        let whole = T::json_schema(generator).to_value();
        let variants = whole["oneOf"].as_array().cloned().unwrap_or_default();
        let bare = variants.iter().filter_map(|variant| {
            let name = variant["required"][0].as_str()?;
            let argument = &variant["properties"][name];
            let is_optional = *argument == true
                || argument["type"][1] == "null"
                || argument["anyOf"]
                    .as_array()
                    .is_some_and(|forms| forms.contains(&json!({"type": "null"})));
            is_optional.then(|| json!({"const": name, "description": variant["description"]}))
        });
        json_schema!({"anyOf": bare.chain(variants.clone()).collect::<Value>()})
    }
}
