//! From JSON to a pattern.

use std::cmp::Ordering;

use dryturn_text::{brief, did_you_mean};
use serde_json::{Map, Value};

use super::{Node, Number, Operator, compile_regex};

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
    if is_plain(pattern) {
        return Ok(Node::Literal(pattern.clone()));
    }
    match pattern {
        Value::Array(items) => nodes(items).map(Node::Array),
        Value::Object(fields) if fields.keys().any(|key| key.starts_with('$')) => operators(fields),
        Value::Object(fields) => object(fields),
        _ if pattern == "$any" => Ok(Node::operators(pattern.clone(), vec![Operator::Any])),
        _ if pattern == "$absent" => Ok(Node::operators(pattern.clone(), vec![Operator::Absent])),
        _ => Err(PatternError(format!(
            "write {pattern} in lower case for the operator, or under `$literal` for the text"
        ))),
    }
}

fn object(fields: &Map<String, Value>) -> Result<Node, PatternError> {
    let mut parsed = Vec::with_capacity(fields.len());
    for (key, value) in fields {
        parsed.push((key.clone(), node(value)?));
    }
    Ok(Node::Object(parsed))
}

fn operators(fields: &Map<String, Value>) -> Result<Node, PatternError> {
    if fields.len() == 1
        && let Some(value) = fields.get("$literal")
    {
        return Ok(Node::Literal(value.clone()));
    }
    let mut parsed = Vec::with_capacity(fields.len());
    for (name, operand) in fields {
        parsed.push(operator(name, operand)?);
    }
    require_room_between_bounds(fields)?;
    Ok(Node::operators(Value::Object(fields.clone()), parsed))
}

fn nodes(patterns: &[Value]) -> Result<Vec<Node>, PatternError> {
    patterns.iter().map(node).collect()
}

/// Whether `text` is `$any` or `$absent`, in any letter case.
fn is_bare_operator(text: &str) -> bool {
    text.eq_ignore_ascii_case("$any") || text.eq_ignore_ascii_case("$absent")
}

/// Fails if no number is within the bounds that `fields` give.
fn require_room_between_bounds(fields: &Map<String, Value>) -> Result<(), PatternError> {
    let bound = |name: &str| fields.get(name)?.as_number().map(Number::from);
    for (lower, upper) in [
        ("$gt", "$lt"),
        ("$gt", "$lte"),
        ("$gte", "$lt"),
        ("$gte", "$lte"),
    ] {
        let (Some(least), Some(most)) = (bound(lower), bound(upper)) else {
            continue;
        };
        let are_inclusive = lower == "$gte" && upper == "$lte";
        let order = least.compare(most);
        if order.is_gt() || (order.is_eq() && !are_inclusive) {
            return Err(PatternError(format!(
                "no number is within both `{lower}` and `{upper}`; for either side, use `$one_of`"
            )));
        }
    }
    Ok(())
}

/// Whether there is no operator anywhere in it.
fn is_plain(pattern: &Value) -> bool {
    match pattern {
        Value::String(text) => !is_bare_operator(text),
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
    let list = || operand.as_array().ok_or_else(|| needs("a list"));
    match name {
        "$any" | "$absent" if operand != true => Err(needs("`true`")),
        "$any" => Ok(Operator::Any),
        "$absent" => Ok(Operator::Absent),
        "$regex" => {
            let text = operand.as_str().ok_or_else(|| needs("text"))?;
            let regex = compile_regex(text)
                .map_err(|cause| PatternError(format!("`$regex` cannot be used: {cause}")))?;
            Ok(Operator::Regex(regex))
        }
        "$contains" => Ok(Operator::Contains(node(operand)?)),
        "$gt" => Ok(Operator::Compare(Ordering::is_gt, number()?)),
        "$gte" => Ok(Operator::Compare(Ordering::is_ge, number()?)),
        "$lt" => Ok(Operator::Compare(Ordering::is_lt, number()?)),
        "$lte" => Ok(Operator::Compare(Ordering::is_le, number()?)),
        "$approx" => approx(operand).ok_or_else(|| needs("a number, or `{value, tolerance}`")),
        "$one_of" => {
            let options = list()?;
            if options.is_empty() {
                return Err(needs("at least one pattern"));
            }
            Ok(Operator::OneOf(nodes(options)?))
        }
        "$unordered" => {
            let items = list()?;
            if items.len() > MAX_UNORDERED {
                return Err(PatternError(format!(
                    "`$unordered` is past the limit of {MAX_UNORDERED} items"
                )));
            }
            Ok(Operator::Unordered(nodes(items)?))
        }
        "$literal" => Err(PatternError("`$literal` must stand alone".to_owned())),
        _ if name.starts_with('$') => Err(PatternError(format!(
            "unknown operator `{name}` (use `$literal` for a key that starts with `$`){}",
            did_you_mean(name, OPERATORS)
        ))),
        _ => Err(PatternError(format!(
            "the key `{name}` cannot stand beside an operator"
        ))),
    }
}

/// Reads a number, or `{value, tolerance}`.
fn approx(operand: &Value) -> Option<Operator> {
    if let Some(value) = operand.as_f64() {
        // A millionth of the value, but not nothing for a value of zero.
        let tolerance = (value.abs() * 1e-6).max(1e-12);
        return Some(Operator::Approx { value, tolerance });
    }
    let fields = operand.as_object()?;
    let value = fields.get("value")?.as_f64()?;
    let tolerance = fields.get("tolerance")?.as_f64()?;
    if fields.len() != 2 || tolerance < 0.0 {
        return None;
    }
    Some(Operator::Approx { value, tolerance })
}
