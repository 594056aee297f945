//! Comparing plain JSON.

use serde_json::Value;

use super::{Args, Number};

/// Whether two values mean the same: keys in any order, and `1` equal to `1.0`.
pub fn same_value(a: &Value, b: &Value) -> bool {
    literal_matches(a, b, Args::Exact)
}

pub(crate) fn literal_matches(expected: &Value, actual: &Value, args: Args) -> bool {
    match (expected, actual) {
        (Value::Number(expected), Value::Number(actual)) => {
            Number::from(expected) == Number::from(actual)
        }
        (Value::Array(expected), Value::Array(actual)) => {
            expected.len() == actual.len()
                && expected
                    .iter()
                    .zip(actual)
                    .all(|(expected, actual)| literal_matches(expected, actual, args))
        }
        (Value::Object(expected), Value::Object(actual)) => {
            if args != Args::Subset && expected.len() != actual.len() {
                return false;
            }
            expected
                .iter()
                .all(|(key, expected)| match actual.get(key) {
                    Some(actual) => literal_matches(expected, actual, args),
                    None => false,
                })
        }
        _ => expected == actual,
    }
}
