//! Whether a request at a gated route is the effect that a person approved.
//!
//! The person saw another tool's arguments, which may have other names, so values are compared.

use dryturn_trajectory::{Pattern, field_at, same_value};
use serde_json::Value;

/// Whether the arguments that were `approved` show the request that was `sent`. `rule` is the
/// `when` of the route's gate, if it has one.
pub(super) fn is_same_effect(approved: &Value, sent: &Value, rule: Option<&Pattern>) -> bool {
    has_a_value_in_common(approved, sent)
        && agrees_by_name(approved, sent)
        && shows_what_is_gated(approved, sent, rule)
}

/// A flag, a null or an empty text is shared by chance.
fn has_a_value_in_common(approved: &Value, sent: &Value) -> bool {
    let says_something =
        |it: &Value| it.is_number() || it.as_str().is_some_and(|it| !it.is_empty());
    let approved = leaves(approved);
    let mut sent = leaves(sent).into_iter();
    sent.any(|leaf| says_something(&leaf) && is_among(&leaf, &approved))
}

/// Whether each field that both have is as it was approved. A null leaves the value to the code.
fn agrees_by_name(approved: &Value, sent: &Value) -> bool {
    match (approved, sent) {
        (Value::Null, _) => true,
        (Value::Object(approved), Value::Object(sent)) => sent.iter().all(|(name, sent)| {
            let namesake = approved.get(name);
            namesake.is_none_or(|approved| agrees_by_name(approved, sent))
        }),
        (Value::Array(approved), Value::Array(sent)) => {
            let mut pairs = approved.iter().zip(sent);
            approved.len() == sent.len()
                && pairs.all(|(approved, sent)| agrees_by_name(approved, sent))
        }
        _ => are_among(&leaves(sent), approved),
    }
}

/// A gate is about the fields that its rule names or, if it names none, about every number.
fn shows_what_is_gated(approved: &Value, sent: &Value, rule: Option<&Pattern>) -> bool {
    let mut fields = rule.map(Pattern::fields).unwrap_or_default();
    fields.retain(|(path, _)| !path.is_empty());
    if fields.is_empty() {
        return are_among(&numbers(sent), approved);
    }
    fields.iter().all(|(path, _)| match field_at(sent, path) {
        Some(field) => are_among(&leaves(field), approved),
        // A refund that has lost its amount is a refund of everything.
        None => are_among(&numbers(approved), sent),
    })
}

fn are_among(values: &[Value], within: &Value) -> bool {
    let within = leaves(within);
    values.iter().all(|value| is_among(value, &within))
}

fn is_among(value: &Value, values: &[Value]) -> bool {
    values.iter().any(|other| same_value(value, other))
}

fn numbers(value: &Value) -> Vec<Value> {
    let mut numbers = leaves(value);
    numbers.retain(Value::is_number);
    numbers
}

/// The plain values at any depth. A form sends numbers and flags as text, so such text is read.
fn leaves(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(fields) => fields.values().flat_map(leaves).collect(),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(read @ (Value::Number(_) | Value::Bool(_))) => vec![read],
            _ => vec![value.clone()],
        },
        _ => vec![value.clone()],
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_gate_without_a_rule_is_about_numbers_and_shared_names() {
        let approved = json!({"order": "A-17", "pence": 4200, "count": 1, "notify": true});
        for (sent, is_same) in [
            (json!({"amount": 4200, "charge": "ch_1"}), true),
            (json!({"amount": "4200", "notify": "true"}), true),
            (json!({"metadata": {"id": "A-17"}}), true),
            (json!({"order": "A-17", "amount": "420000"}), false),
            (json!({"amount": 4200, "extra": [{"fee": 9}]}), false),
            (json!({"amount": 4200, "order": "B-2"}), false),
            (json!({"count": 4200}), false),
            (json!({"charge": "ch_1", "notify": true}), false),
            (json!({}), false),
        ] {
            assert_eq!(is_same_effect(&approved, &sent, None), is_same, "{sent}");
            assert!(!is_same_effect(&json!({}), &sent, None), "{sent}");
        }
    }

    #[test]
    fn a_gate_with_a_rule_is_about_its_fields() {
        let approved = json!({"to": "ann", "pence": 4200});
        let rule = Pattern::parse(&json!({"amount": {"$gt": 500}})).unwrap();
        for (sent, is_same) in [
            (json!({"amount": 4200, "version": 2}), true),
            (json!({"amount": 4201, "to": "ann"}), false),
            (json!({"amount": 4200, "to": "bob"}), false),
            (json!({"to": "ann"}), false),
        ] {
            let found = is_same_effect(&approved, &sent, Some(&rule));
            assert_eq!(found, is_same, "{sent}");
        }
        let closure = Pattern::from_fn(|_| true);
        let sent = json!({"to": "ann", "amount": 4201});
        assert!(!is_same_effect(&approved, &sent, Some(&closure)));
    }
}
