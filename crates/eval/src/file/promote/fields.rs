//! Reading and setting the keys of a scenario.

use serde::Deserialize;
use serde_json::Value;

use crate::file::yaml::{At, Fields, Tree};

/// `json` as the value of a key.
pub(super) fn tree(json: &Value) -> Result<At<Tree>, String> {
    At::deserialize(json).map_err(|cause| cause.to_string())
}

pub(super) fn value_of(scenario: &Fields, key: &str) -> Option<Value> {
    let (_, value) = scenario.iter().find(|(written, _)| written == key)?;
    Some(value.value.to_json())
}

/// Sets `key`, in place of any value that it has.
pub(super) fn insert_before_checks(scenario: &mut Fields, key: &str, value: At<Tree>) {
    scenario.retain(|(written, _)| written != key);
    let position = scenario
        .iter()
        .position(|(written, _)| written == "expect" || written == "always")
        .unwrap_or(scenario.len());
    scenario.insert(position, (key.to_owned(), value));
}
