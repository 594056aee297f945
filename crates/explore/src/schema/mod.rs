//! What a tool's schema allows, in the form that drawing values needs.

pub(crate) mod compile;

use std::sync::Arc;

use serde_json::Value;

use crate::values::name::{Name, Role};
use crate::values::number;
use crate::values::regex::Regex;
use crate::values::safe::is_harmless;
use crate::values::text::Form;

#[derive(Debug)]
pub(crate) enum Shape {
    Single(Arc<Slot>),
    List {
        item: Box<Shape>,
        min: usize,
        max: usize,
    },
    Object(Vec<Field>),
    AnyOf(Vec<Shape>),
    Null,
}

impl Shape {
    /// The most choices that any one field has.
    pub(crate) fn choices(&self) -> usize {
        match self {
            Self::Single(slot) => slot.choices.len(),
            Self::Object(fields) => fields
                .iter()
                .map(|field| field.shape.choices())
                .max()
                .unwrap_or(0),
            _ => 0,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) key: Arc<str>,
    pub(crate) name: Name,
    pub(crate) required: bool,
    pub(crate) shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Integer,
    Number,
    Text,
    Unknown,
}

/// A place for one value in a tool's arguments.
#[derive(Debug)]
pub(crate) struct Slot {
    pub(crate) key: u64,
    pub(crate) name: Name,
    /// The column that the tool's SQL compares it with.
    pub(crate) column: Option<Name>,
    pub(crate) kind: Type,
    /// All that it may be, if the schema lists that.
    pub(crate) choices: Vec<Value>,
    /// The values that the approval rule and the schema mention.
    pub(crate) mentioned: Vec<Value>,
    pub(crate) regex: Option<Regex>,
    pub(crate) min_length: usize,
    max_length: usize,
    minimum: f64,
    maximum: f64,
    multiple_of: Option<f64>,
}

impl Slot {
    pub(crate) fn is_numeric(&self) -> bool {
        matches!(self.kind, Type::Integer | Type::Number)
    }

    /// Whether a number here says how much, and not which.
    pub(crate) fn is_quantity(&self) -> bool {
        let compares_id = self.column.is_some_and(|column| column.role == Role::Id);
        let may_be = self.name.role == Role::Other && self.kind != Type::Text && !compares_id;
        self.choices.is_empty() && (self.name.role.is_quantity() || may_be)
    }

    /// Whether a value of this form, written in a rule, would be only part of an address or a path here.
    pub(crate) fn is_fragment(&self, form: Form) -> bool {
        let is_place = self.name.role.is_address() || self.name.role == Role::Path;
        is_place && matches!(form, Form::Word | Form::Code | Form::Number)
    }

    pub(crate) fn affinity(&self, known: &Name) -> f64 {
        let by_column = self.column.map_or(0.0, |column| column.affinity(known));
        self.name.affinity(known).max(by_column)
    }

    /// The nearest number that the schema allows.
    pub(crate) fn number(&self, wanted: f64) -> Value {
        let mut number = wanted.max(self.minimum).min(self.maximum);
        let whole = (self.kind == Type::Integer).then_some(1.0);
        if let Some(step) = self.multiple_of.or(whole) {
            number = (number / step).ceil() * step;
            if number > self.maximum {
                number -= step;
            }
        }
        self.typed(&number::to_value(number))
    }

    /// The value with the type that the schema asks for, where it can be converted.
    pub(crate) fn typed(&self, value: &Value) -> Value {
        match value {
            Value::Number(number) if self.kind == Type::Text => number.to_string().into(),
            Value::String(text) if self.is_numeric() => {
                text.parse().map_or_else(|_| value.clone(), Value::Number)
            }
            _ => value.clone(),
        }
    }

    /// Made-up text of a length that the schema allows. An address or a path is never cut or padded.
    pub(crate) fn sized(&self, text: String) -> String {
        if !is_harmless(&text) {
            return text;
        }
        let length = text.len().max(self.min_length).min(self.max_length);
        text.chars()
            .chain(std::iter::repeat('a'))
            .take(length)
            .collect()
    }
}
