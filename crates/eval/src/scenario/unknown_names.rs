//! Names in a scenario's lists that match nothing.

use std::collections::BTreeSet;

use dryturn_text::no_such;

/// What is wrong with each of the `names` under `key` that is none of the `known` tools.
pub(super) fn unknown_tools_in<'a>(
    key: &str,
    names: &BTreeSet<String>,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Vec<String> {
    names
        .iter()
        .filter(|name| !known.clone().any(|tool| tool == *name))
        .map(|name| format!("in `{key}`, {}", no_such("tool", name, known.clone())))
        .collect()
}
