//! From a JSON Schema to a [`Shape`].

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::{Field, Shape, Slot, Type};
use crate::random::{hash, mix};
use crate::values::literals::Sql;
use crate::values::name::{Name, Role, Words};
use crate::values::number;
use crate::values::pool::sorted;
use crate::values::regex::Regex;
use crate::values::safe::is_harmless;
use crate::values::text::{Form, tokens};

/// Together, these end a schema that refers to itself.
const MAX_DEPTH: usize = 10;
const MAX_PARTS: usize = 2000;

pub(crate) struct Compiler<'a> {
    pub(crate) root: &'a Value,
    pub(crate) tool: Words,
    pub(crate) approval: &'a [(String, Value)],
    pub(crate) sql: &'a Sql,
    /// The parameters that the SQL takes for numbers.
    pub(crate) numeric: &'a BTreeSet<String>,
    pub(crate) parts: usize,
}

/// Where in the arguments a schema applies.
#[derive(Clone, Copy)]
struct Place<'a> {
    field: &'a str,
    key: u64,
    depth: usize,
}

impl Compiler<'_> {
    pub(crate) fn compile(mut self, tool_key: u64) -> Shape {
        match self.shape(
            self.root,
            Place {
                field: "",
                key: tool_key,
                depth: 0,
            },
        ) {
            shape @ (Shape::Object(_) | Shape::AnyOf(_)) => shape,
            _ => Shape::Object(Vec::new()),
        }
    }

    fn shape(&mut self, schema: &Value, place: Place) -> Shape {
        self.parts += 1;
        if place.depth > MAX_DEPTH || self.parts > MAX_PARTS {
            return Shape::Null;
        }
        let inner = Place {
            depth: place.depth + 1,
            ..place
        };
        let root = self.root;
        if let Some(target) = schema["$ref"]
            .as_str()
            .and_then(|target| root.pointer(target.strip_prefix('#')?))
        {
            return self.shape(target, inner);
        }
        let has_fields = schema["properties"].is_object();
        if let Some(options) = schema["anyOf"]
            .as_array()
            .or(schema["oneOf"].as_array())
            .filter(|_| !has_fields)
        {
            return Shape::AnyOf(
                options
                    .iter()
                    .map(|option| self.shape(option, inner))
                    .collect(),
            );
        }
        if let Some(parts) = schema["allOf"].as_array() {
            let mut fields = self.fields(schema, inner);
            for part in parts {
                match self.shape(part, inner) {
                    Shape::Object(more) => fields.extend(more),
                    other if !has_fields => return other,
                    _ => {}
                }
            }
            return Shape::Object(fields);
        }
        match &schema["type"] {
            Value::Array(types) => Shape::AnyOf(
                types
                    .iter()
                    .map(|kind| self.typed(schema, kind.as_str(), inner))
                    .collect(),
            ),
            _ if has_fields => self.typed(schema, Some("object"), inner),
            kind => self.typed(schema, kind.as_str(), inner),
        }
    }

    fn typed(&mut self, schema: &Value, kind: Option<&str>, place: Place) -> Shape {
        match kind {
            Some("null") => Shape::Null,
            Some("object") => Shape::Object(self.fields(schema, place)),
            Some("array") => {
                let item = schema.get("items").unwrap_or(&schema["prefixItems"][0]);
                let item = self.shape(item, place);
                let min = count(schema, "minItems").unwrap_or(0);
                let max = if matches!(item, Shape::Null) {
                    min
                } else {
                    count(schema, "maxItems").unwrap_or(usize::MAX)
                };
                Shape::List {
                    item: Box::new(item),
                    min: min.min(32),
                    max,
                }
            }
            _ => Shape::Single(Arc::new(self.slot(schema, kind, place))),
        }
    }

    /// Ids and paths come first, so that the other values can be drawn from the same row.
    fn fields(&mut self, schema: &Value, place: Place) -> Vec<Field> {
        let mut fields = Vec::new();
        for (key, field) in schema["properties"]
            .as_object()
            .map(sorted)
            .unwrap_or_default()
        {
            let is_required = schema["required"]
                .as_array()
                .is_some_and(|required| required.iter().any(|name| name == key));
            fields.push(Field {
                key: key.as_str().into(),
                name: Name::new(key, self.tool),
                required: is_required,
                shape: self.shape(
                    field,
                    Place {
                        field: key,
                        key: mix(place.key, hash(key)),
                        ..place
                    },
                ),
            });
        }
        fields.sort_by_key(|field| {
            (
                !matches!(field.name.role, Role::Id | Role::Path),
                field.name.role.is_quantity(),
            )
        });
        fields
    }

    fn slot(&self, schema: &Value, kind: Option<&str>, place: Place) -> Slot {
        let mut name = Name::new(place.field, self.tool);
        name.role = match schema["format"].as_str() {
            Some("email" | "idn-email") => Role::Email,
            Some("uri" | "url" | "iri" | "uri-reference") => Role::Url,
            Some("hostname" | "ipv4" | "ipv6") => Role::Host,
            Some("path" | "file-path" | "directory-path") => Role::Path,
            Some("date") => Role::Date,
            Some("date-time") => Role::DateTime,
            Some("time") => Role::Time,
            Some("uuid") => Role::Uuid,
            _ if name.role == Role::Other && self.is_file_operand(place.field) => Role::Path,
            _ => name.role,
        };
        let mut uses = self
            .sql
            .parameters
            .iter()
            .filter(|parameter| parameter.name == place.field);
        let column = uses.find_map(|parameter| parameter.column.as_ref());
        let step = if kind == Some("integer") { 1.0 } else { 0.01 };
        let above = schema["exclusiveMinimum"]
            .as_f64()
            .map(|bound| bound + step);
        let below = schema["exclusiveMaximum"]
            .as_f64()
            .map(|bound| bound - step);
        let may_be_a_number = name.role == Role::Other || name.role.is_quantity();
        let mut slot = Slot {
            key: place.key,
            name,
            column: column.map(|(table, column)| Name::new(column, Words::of(table))),
            kind: match kind {
                Some("integer") => Type::Integer,
                Some("number") => Type::Number,
                Some("string") => Type::Text,
                None if may_be_a_number && self.numeric.contains(place.field) => Type::Number,
                _ => Type::Unknown,
            },
            choices: choices(schema),
            mentioned: Vec::new(),
            regex: schema["pattern"].as_str().and_then(Regex::parse),
            min_length: count(schema, "minLength").unwrap_or(0).min(4096),
            max_length: count(schema, "maxLength").unwrap_or(usize::MAX),
            minimum: above.or(schema["minimum"].as_f64()).unwrap_or(f64::MIN),
            maximum: below.or(schema["maximum"].as_f64()).unwrap_or(f64::MAX),
            multiple_of: schema["multipleOf"].as_f64().filter(|step| *step > 0.0),
        };
        let mut mentioned = self.mentioned(schema, place.field);
        mentioned.retain(|value| Form::of(value).is_some_and(|form| !slot.is_fragment(form)));
        slot.mentioned = mentioned;
        slot
    }

    /// Such as `source` in `move_file`.
    fn is_file_operand(&self, field: &str) -> bool {
        let is_operand = matches!(
            field,
            "source" | "src" | "destination" | "dest" | "dst" | "target" | "from" | "to"
        );
        is_operand
            && Words::of("file directory folder")
                .all()
                .iter()
                .any(|word| self.tool.all().contains(word))
    }

    fn mentioned(&self, schema: &Value, field: &str) -> Vec<Value> {
        let in_rules = self
            .approval
            .iter()
            .chain(&self.sql.literals)
            .filter(|(key, _)| key == field);
        let mut mentioned: Vec<Value> = in_rules.map(|(_, value)| value.clone()).collect();
        let mut suggested = vec![schema["default"].clone(), schema["maximum"].clone()];
        suggested.extend(schema["examples"].as_array().cloned().unwrap_or_default());
        for token in tokens(schema["description"].as_str().unwrap_or_default()).take(64) {
            if let Some(number) = token.number() {
                suggested.push(number::to_value(number));
            } else if token.stands_out || Form::of_text(token.text) == Form::Code {
                suggested.push(token.text.into());
            }
        }
        // An address or a path that a schema gives as an example may be somebody's.
        suggested.retain(|value| value.is_number() || value.as_str().is_some_and(is_harmless));
        mentioned.extend(suggested);
        mentioned
    }
}

fn choices(schema: &Value) -> Vec<Value> {
    if let Some(only) = schema.get("const") {
        return vec![only.clone()];
    }
    if let Some(listed) = schema["enum"].as_array() {
        return listed.clone();
    }
    let is_boolean = schema["type"] == "boolean" || schema["type"][0] == "boolean";
    if is_boolean {
        vec![false.into(), true.into()]
    } else {
        Vec::new()
    }
}

fn count(schema: &Value, keyword: &str) -> Option<usize> {
    usize::try_from(schema[keyword].as_u64()?).ok()
}
