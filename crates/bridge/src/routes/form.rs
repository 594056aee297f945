//! Values that come as text under names such as `lines[0][pence]`, and the types that they take.

use std::collections::BTreeMap;

use dryturn_messages::{parse_json, too_deep};
use dryturn_text::brief;
use dryturn_trajectory::same_value;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::shape::Shape;

/// How many `[…]` one name may have.
const MAX_DEPTH: usize = 32;
/// How many values one request may give as text.
const MAX_VALUES: usize = 10_000;

/// The text values of one request.
#[derive(Default)]
pub(super) struct Form {
    root: Node,
    values: usize,
}

/// All that was given under one name. Only one of its three kinds may be used.
#[derive(Default)]
struct Node {
    /// From `name=…`.
    texts: Vec<String>,
    /// From `name[]=…`.
    appended: Vec<String>,
    /// From `name[key]…`. An index is a key too, so a large one costs nothing.
    fields: BTreeMap<String, Node>,
}

/// The names and values of a query or of a form's body.
pub(super) fn pairs(encoded: &str) -> impl Iterator<Item = Result<(String, String), String>> {
    let pairs = encoded.split('&').filter(|pair| !pair.is_empty());
    pairs.map(|pair| {
        let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
        Ok((decode(name)?, decode(value)?))
    })
}

fn decode(encoded: &str) -> Result<String, String> {
    match percent_decode_str(&encoded.replace('+', " ")).decode_utf8() {
        Ok(text) => Ok(text.into_owned()),
        Err(_) => Err("a name or a value is not UTF-8".to_owned()),
    }
}

impl Form {
    pub(super) fn add(&mut self, name: &str, value: String) -> Result<(), String> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(format!("it has more than the limit of {MAX_VALUES} values"));
        }
        let list = name.strip_suffix("[]");
        let mut node = &mut self.root;
        for key in keys(list.unwrap_or(name))? {
            node = node.fields.entry(key.to_owned()).or_default();
        }
        match list {
            Some(_) => node.appended.push(value),
            None => node.texts.push(value),
        }
        Ok(())
    }

    /// The values, each with the type that `shape` gives it.
    pub(super) fn typed(self, shape: &Shape<'_>) -> Result<Map<String, Value>, String> {
        let mut object = Map::new();
        for (name, node) in self.root.fields {
            let value = node.typed(&name, &shape.property(&name))?;
            object.insert(name, value);
        }
        Ok(object)
    }
}

/// `a`, `b` and `0` of `a[b][0]`.
fn keys(name: &str) -> Result<Vec<&str>, String> {
    let mut keys = Vec::new();
    let malformed = || {
        let name = brief(name);
        format!("`{name}` is not a name of the form `a`, `a[b]`, `a[0]` or `a[]`")
    };
    match name.split_once('[') {
        None => keys.push(name),
        Some((first, rest)) => {
            keys.push(first);
            let nested = rest.strip_suffix(']').ok_or_else(malformed)?;
            keys.extend(nested.split("][").take(MAX_DEPTH + 1));
        }
    }
    if keys.len() > MAX_DEPTH + 1 {
        return Err(format!(
            "a name nests deeper than the limit of {MAX_DEPTH} levels"
        ));
    }
    let is_malformed = |key: &&str| key.is_empty() || key.contains(['[', ']']);
    if keys.iter().any(is_malformed) {
        return Err(malformed());
    }
    Ok(keys)
}

pub(super) fn given_twice(name: &str) -> String {
    format!("`{}` is given twice, with different values", brief(name))
}

impl Node {
    fn typed(self, name: &str, shape: &Shape<'_>) -> Result<Value, String> {
        let kinds = [self.texts.len(), self.appended.len(), self.fields.len()];
        if kinds.iter().filter(|count| **count > 0).count() > 1 {
            return Err(given_twice(name));
        }
        if !self.fields.is_empty() {
            return typed_fields(self.fields, name, shape);
        }
        let Some(first) = self.texts.first() else {
            return Ok(typed_list(&self.appended, shape));
        };
        let value = typed_text(first, shape);
        let is_one_value = self.texts.iter().all(|text| text == first);
        let is_text_for_a_list = value.is_string() && !shape.has_type("string");
        if shape.has_type("array") && (self.texts.len() > 1 || is_text_for_a_list) {
            Ok(typed_list(&self.texts, shape))
        } else if is_one_value {
            Ok(value)
        } else {
            Err(given_twice(name))
        }
    }
}

fn typed_list(texts: &[String], shape: &Shape<'_>) -> Value {
    let item = shape.item();
    texts.iter().map(|text| typed_text(text, &item)).collect()
}

/// Keys that count from 0 make a list, unless only an object is wanted.
fn typed_fields(
    mut fields: BTreeMap<String, Node>,
    name: &str,
    shape: &Shape<'_>,
) -> Result<Value, String> {
    let count = fields.len();
    let is_counted = (0..count).all(|index| fields.contains_key(&index.to_string()));
    if is_counted && (shape.has_type("array") || !shape.has_type("object")) {
        let item = shape.item();
        let mut items = Vec::new();
        for index in 0..count {
            let node = fields.remove(&index.to_string()).unwrap_or_default();
            items.push(node.typed(&format!("{name}[{index}]"), &item)?);
        }
        return Ok(items.into());
    }
    let mut object = Map::new();
    for (key, node) in fields {
        let value = node.typed(&format!("{name}[{key}]"), &shape.property(&key))?;
        object.insert(key, value);
    }
    Ok(object.into())
}

/// `text` as the type that `shape` asks for. Text that is none stays text, for the schema to refuse.
fn typed_text(text: &str, shape: &Shape<'_>) -> Value {
    if shape.has_type("string") {
        return text.into();
    }
    // Python's HTTP clients write booleans with a capital, and forms have no other way to say null.
    let json = match text {
        "True" => "true",
        "False" => "false",
        "" => "null",
        text => text,
    };
    match parse_json(json) {
        Ok(value) if is_wanted(&value, shape) && !too_deep(&value) => value,
        _ => text.into(),
    }
}

fn is_wanted(value: &Value, shape: &Shape<'_>) -> bool {
    let has_its_type = match value {
        Value::Null => shape.has_type("null"),
        Value::Bool(_) => shape.has_type("boolean"),
        Value::Number(_) => shape.has_type("number") || shape.has_type("integer"),
        Value::String(_) => return false,
        Value::Array(_) => shape.has_type("array"),
        Value::Object(_) => shape.has_type("object"),
    };
    let listed = shape.says("enum").filter_map(Value::as_array).flatten();
    let mut choices = listed.chain(shape.says("const"));
    has_its_type || choices.any(|choice| same_value(choice, value))
}
