//! YAML that can be written out again with its keys in order and its numbers as they were typed.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::forms::At;
use super::source::Source;

pub(super) enum Tree {
    Fields(Vec<(String, At<Tree>)>),
    Items(Vec<At<Tree>>),
    Scalar(Value),
}

impl Tree {
    pub(super) fn into_fields(self) -> Vec<(String, At<Self>)> {
        if let Self::Fields(fields) = self {
            fields
        } else {
            Vec::new()
        }
    }

    pub(super) fn into_items(self) -> Vec<At<Self>> {
        if let Self::Items(items) = self {
            items
        } else {
            Vec::new()
        }
    }

    /// Writes a line for each field. The first begins with `first`, and the others with `indent`.
    pub(super) fn write_fields(
        &self,
        source: &Source,
        first: &str,
        indent: &str,
        out: &mut String,
    ) {
        let Self::Fields(fields) = self else { return };
        for (position, (key, field)) in fields.iter().enumerate() {
            let is_a_word = key.starts_with(|letter: char| letter.is_ascii_lowercase())
                && key != "null"
                && key
                    .chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            *out += if position == 0 { first } else { indent };
            *out += &if is_a_word {
                format!("{key}:")
            } else {
                format!("{}:", quoted(key))
            };
            write(field, source, &format!("{indent}  "), out);
        }
    }
}

/// A scalar as text, or nothing.
pub(super) fn text(node: &At<Tree>, source: &Source) -> String {
    match &node.value {
        Tree::Scalar(Value::String(text)) => text.clone(),
        Tree::Scalar(Value::Null) => "null".to_owned(),
        Tree::Scalar(other) => source
            .typed(node)
            .map_or_else(|| other.to_string(), str::to_owned),
        _ => String::new(),
    }
}

/// Writes what follows a key or a dash.
fn write(node: &At<Tree>, source: &Source, indent: &str, out: &mut String) {
    match &node.value {
        Tree::Scalar(Value::String(text)) => *out += &format!(" {}\n", quoted(text)),
        Tree::Scalar(_) => *out += &format!(" {}\n", text(node, source)),
        Tree::Fields(fields) if fields.is_empty() => *out += " {}\n",
        Tree::Items(items) if items.is_empty() => *out += " []\n",
        Tree::Fields(_) if out.ends_with('-') => node.value.write_fields(source, " ", indent, out),
        Tree::Fields(_) => node
            .value
            .write_fields(source, &format!("\n{indent}"), indent, out),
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

macro_rules! scalars {
    ($($visit:ident($type:ty)),*) => {
        $(fn $visit<E>(self, value: $type) -> Result<Tree, E> { Ok(Tree::Scalar(value.into())) })*
    };
}

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(
        visit_str(&str),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64)
    );

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(Tree::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Tree, E> {
        Ok(Tree::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Tree, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Tree::Items)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Tree, A::Error> {
        std::iter::from_fn(|| fields.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Tree::Fields)
    }
}
