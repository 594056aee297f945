//! YAML that can be written out again with its keys in order and its numbers as they were typed.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::forms::At;
use super::source::Source;

/// Keys and their values, in the order in which they were written.
pub(crate) type Fields = Vec<(String, At<Tree>)>;

pub(crate) enum Tree {
    Fields(Fields),
    Items(Vec<At<Tree>>),
    Scalar(Value),
}

impl Tree {
    pub(crate) fn field(&self, name: &str) -> Option<&At<Self>> {
        let Self::Fields(fields) = self else {
            return None;
        };
        let (_, field) = fields.iter().find(|(key, _)| key == name)?;
        Some(field)
    }

    pub(crate) fn to_json(&self) -> Value {
        match self {
            Self::Fields(fields) => fields
                .iter()
                .map(|(key, field)| (key.clone(), field.value.to_json()))
                .collect(),
            Self::Items(items) => items.iter().map(|item| item.value.to_json()).collect(),
            Self::Scalar(value) => value.clone(),
        }
    }

    pub(crate) fn into_fields(self) -> Fields {
        match self {
            Self::Fields(fields) => fields,
            _ => Vec::new(),
        }
    }

    pub(crate) fn into_items(self) -> Vec<At<Self>> {
        match self {
            Self::Items(items) => items,
            _ => Vec::new(),
        }
    }
}

/// Writes a line for each field. The first begins with `first`, and the others with `indent`.
pub(crate) fn write_fields(
    fields: &Fields,
    source: &Source,
    first: &str,
    indent: &str,
    out: &mut String,
) {
    for (position, (key, field)) in fields.iter().enumerate() {
        out.push_str(if position == 0 { first } else { indent });
        if needs_no_quotes(key) {
            out.push_str(key);
        } else {
            out.push_str(&quoted(key));
        }
        out.push(':');
        write(field, source, &format!("{indent}  "), out);
    }
}

fn needs_no_quotes(key: &str) -> bool {
    key.starts_with(|letter: char| letter.is_ascii_lowercase())
        && key != "null"
        && key
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// A scalar as text, or nothing.
pub(crate) fn scalar_text(node: &At<Tree>, source: &Source) -> String {
    match &node.value {
        Tree::Scalar(Value::String(text)) => text.clone(),
        Tree::Scalar(Value::Null) => "null".to_owned(),
        Tree::Scalar(other) => source
            .typed(node)
            .map_or_else(|| other.to_string(), str::to_owned),
        _ => String::new(),
    }
}

/// The shape of `node`, with each number and boolean as it was typed and null for other scalars.
pub(crate) fn spelling(node: &At<Tree>, source: &Source) -> Value {
    match &node.value {
        Tree::Fields(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), spelling(field, source)))
            .collect(),
        Tree::Items(items) => items.iter().map(|item| spelling(item, source)).collect(),
        Tree::Scalar(Value::Number(_) | Value::Bool(_)) => scalar_text(node, source).into(),
        Tree::Scalar(_) => Value::Null,
    }
}

/// Writes what follows a key or a dash.
fn write(node: &At<Tree>, source: &Source, indent: &str, out: &mut String) {
    match &node.value {
        Tree::Scalar(Value::String(text)) => *out += &format!(" {}\n", quoted(text)),
        Tree::Scalar(_) => *out += &format!(" {}\n", scalar_text(node, source)),
        Tree::Fields(fields) if fields.is_empty() => *out += " {}\n",
        Tree::Items(items) if items.is_empty() => *out += " []\n",
        Tree::Fields(fields) if out.ends_with('-') => {
            write_fields(fields, source, " ", indent, out)
        }
        Tree::Fields(fields) => write_fields(fields, source, &format!("\n{indent}"), indent, out),
        Tree::Items(items) => {
            out.push('\n');
            for item in items {
                *out += &format!("{indent}-");
                write(item, source, &format!("{indent}  "), out);
            }
        }
    }
}

/// JSON's quoting is YAML's too, but leaves in some characters that YAML and terminals act on.
fn quoted(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(letter))
        }
        _ => letter.to_string(),
    };
    Value::from(text).to_string().chars().map(escaped).collect()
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
        f.write_str("any value")
    }

    fn visit_str<E>(self, value: &str) -> Result<Tree, E> {
        Ok(Tree::Scalar(value.into()))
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

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Tree, E> {
        Ok(Tree::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Tree, A::Error> {
        let mut read = Vec::new();
        while let Some(item) = items.next_element()? {
            read.push(item);
        }
        Ok(Tree::Items(read))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Tree, A::Error> {
        let mut read = Vec::new();
        while let Some(field) = fields.next_entry()? {
            read.push(field);
        }
        Ok(Tree::Fields(read))
    }
}
