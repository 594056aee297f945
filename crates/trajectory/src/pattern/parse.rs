//! From JSON to a pattern.

use std::cmp::Ordering;
use std::sync::Arc;

use serde_json::Value;

use super::{Node, Number, Operator, compile_regex};
use dryturn_text::{brief, did_you_mean};

/// Each item of `$unordered` is tried on every value.
const MAX_UNORDERED: usize = 1000;

const OPERATORS: [&str; 12] = [
    "$any",
    "$absent",
    "$regex",
    "$contains",
    "$gt",
    "$gte",
    "$lt",
    "$lte",
    "$approx",
    "$one_of",
    "$unordered",
    "$literal",
];

/// A pattern that cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PatternError(pub(crate) String);

pub(super) fn node(pattern: &Value) -> Result<Node, PatternError> {
    let operators = |operators| Ok(Node::Operators(Arc::new((pattern.clone(), operators))));
    match pattern {
        _ if is_plain(pattern) => Ok(Node::Literal(pattern.clone())),
        Value::Array(items) => nodes(items).map(Node::Array),
        Value::Object(fields) if !fields.keys().any(|key| key.starts_with('$')) => {
            let fields = fields
                .iter()
                .map(|(key, value)| Ok((key.clone(), node(value)?)));
            fields.collect::<Result<_, _>>().map(Node::Object)
        }
        Value::Object(fields) => match fields.get("$literal") {
            Some(value) if fields.len() == 1 => Ok(Node::Literal(value.clone())),
            _ => operators(
                fields
                    .iter()
                    .map(|(name, operand)| operator(name, operand))
                    .collect::<Result<_, _>>()?,
            ),
        },
        bare => operators(vec![if bare == "$any" {
            Operator::Any
        } else {
            Operator::Absent
        }]),
    }
}

fn nodes(patterns: &[Value]) -> Result<Vec<Node>, PatternError> {
    patterns.iter().map(node).collect()
}

fn is_plain(pattern: &Value) -> bool {
    match pattern {
        Value::String(text) => text != "$any" && text != "$absent",
        Value::Array(items) => items.iter().all(is_plain),
        Value::Object(fields) => fields
            .iter()
            .all(|(key, value)| !key.starts_with('$') && is_plain(value)),
        _ => true,
    }
}

fn operator(name: &str, operand: &Value) -> Result<Operator, PatternError> {
    let needs = |what| PatternError(format!("`{name}` takes {what}, not {}", brief(operand)));
    let number = || {
        operand
            .as_number()
            .map(Number::from)
            .ok_or_else(|| needs("a number"))
    };
    let list = || nodes(operand.as_array().ok_or_else(|| needs("a list"))?);
    Ok(match name {
        "$any" | "$absent" if operand != true => return Err(needs("`true`")),
        "$any" => Operator::Any,
        "$absent" => Operator::Absent,
        "$regex" => Operator::Regex(
            compile_regex(operand.as_str().ok_or_else(|| needs("text"))?)
                .map_err(|cause| PatternError(format!("`$regex` cannot be used: {cause}")))?,
        ),
        "$contains" => Operator::Contains(node(operand)?),
        "$gt" => Operator::Compare(Ordering::is_gt, number()?),
        "$gte" => Operator::Compare(Ordering::is_ge, number()?),
        "$lt" => Operator::Compare(Ordering::is_lt, number()?),
        "$lte" => Operator::Compare(Ordering::is_le, number()?),
        "$approx" => approx(operand).ok_or_else(|| needs("a number, or `{value, tolerance}`"))?,
        "$one_of" if operand.as_array().is_some_and(Vec::is_empty) => {
            return Err(needs("at least one pattern"));
        }
        "$one_of" => Operator::OneOf(list()?),
        "$unordered"
            if operand
                .as_array()
                .is_some_and(|items| items.len() > MAX_UNORDERED) =>
        {
            return Err(PatternError(format!(
                "`$unordered` is past the limit of {MAX_UNORDERED} items"
            )));
        }
        "$unordered" => Operator::Unordered(list()?),
        "$literal" => return Err(PatternError("`$literal` must stand alone".to_owned())),
        _ if !name.starts_with('$') => {
            return Err(PatternError(format!(
                "the key `{name}` cannot stand beside an operator"
            )));
        }
        _ => {
            return Err(PatternError(format!(
                "unknown operator `{name}` (use `$literal` for a key that starts with `$`){}",
                did_you_mean(name, OPERATORS)
            )));
        }
    })
}

fn approx(operand: &Value) -> Option<Operator> {
    let (value, tolerance) = match operand {
        Value::Object(fields) if fields.len() == 2 => (
            fields.get("value")?.as_f64()?,
            fields.get("tolerance")?.as_f64()?,
        ),
        number => (number.as_f64()?, (number.as_f64()?.abs() * 1e-6).max(1e-12)),
    };
    (tolerance >= 0.0).then_some(Operator::Approx { value, tolerance })
}
