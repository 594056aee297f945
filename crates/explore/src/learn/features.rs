//! Coverage: the features by which a call counts as new. Each is a hash that leaves out detail, such as exact amounts.

use std::collections::BTreeMap;

use serde_json::Value;

use super::state::Change;
use crate::call::{Leaf, Played};
use crate::random::{hash, mix};
use crate::values::number::{sign_class, size_class};
use crate::values::pool::embedded_json;
use crate::values::safe::WORDS;

/// Kinds are chosen among first, so that one with many features cannot crowd out one with few.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// A way for a tool to end.
    Outcome,
    /// A kind of value in a column.
    Cell,
    /// A kind of row.
    Row,
    /// A kind of whole state.
    State,
    /// What was last done to the thing that a call is about, and how often this has been.
    Order,
    /// All that has been done to that thing.
    History,
    /// The kinds of value in a call that worked.
    Arguments,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Feature {
    pub(crate) kind: Kind,
    pub(crate) hash: u64,
    /// The index of the call that reached it.
    pub(crate) call: usize,
}

/// What has been done to one thing.
#[derive(Clone, Debug, Default)]
struct History {
    last: u64,
    actions: BTreeMap<u64, u32>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Features {
    pub(crate) reached: Vec<Feature>,
    /// By the hash of the value that identifies the thing.
    histories: BTreeMap<u64, History>,
}

impl Features {
    pub(crate) fn add(
        &mut self,
        index: usize,
        played: &Played,
        change: Option<&Change>,
        may_write: bool,
    ) {
        let reached = &mut self.reached;
        let mut reach = |kind: Kind, hash: u64| {
            reached.push(Feature {
                kind,
                hash: mix(kind as u64, hash),
                call: index,
            })
        };
        reach(Kind::Outcome, played.outcome);
        if let Some(change) = change {
            for cell in &change.cells {
                reach(Kind::Cell, mix(played.call.tool.0.key, *cell));
            }
            for row in &change.rows {
                reach(Kind::Row, *row);
            }
            reach(Kind::State, change.whole);
        }
        if !played.worked || !may_write {
            return;
        }
        let leaves = played.call.arguments.leaves();
        let mut action = played.outcome;
        for leaf in &leaves {
            reach(
                Kind::Arguments,
                mix(mix(played.outcome, leaf.slot.key), class(leaf, &leaves)),
            );
            if !leaf.slot.choices.is_empty() {
                action = mix(action, value_hash(&leaf.value));
            }
        }
        let mut things: Vec<u64> = leaves
            .iter()
            .filter(|leaf| leaf.identifies())
            .map(|leaf| value_hash(&leaf.value))
            .take(3)
            .collect();
        if things.is_empty() {
            things.push(0);
        }
        for thing in things {
            let history = self.histories.entry(thing).or_default();
            let times = history.actions.entry(action).or_default();
            *times += 1;
            reach(Kind::Order, mix(action, size_class(f64::from(*times))));
            reach(Kind::Order, mix(action, history.last));
            if let Some(amount) = leaves.iter().find_map(|leaf| leaf.quantity()) {
                reach(
                    Kind::Order,
                    mix(mix(action, history.last), size_class(amount).div_ceil(3)),
                );
            }
            history.last = action;
            let all = history.actions.iter().fold(0, |all, (action, times)| {
                mix(mix(all, *action), u64::from(*times > 1))
            });
            reach(Kind::History, all);
        }
    }
}

fn class(leaf: &Leaf, siblings: &[&Leaf]) -> u64 {
    let copies = siblings
        .iter()
        .filter(|other| other.value == leaf.value)
        .count();
    let oddity = mix(copies.min(2) as u64, u64::from(leaf.spelling.is_some()));
    match leaf.quantity() {
        Some(number) => mix(oddity, size_class(number)),
        // Things that were known beforehand differ from each other, and there are only so many.
        None if leaf.reference.is_none() => mix(oddity, value_hash(&leaf.value)),
        None => oddity,
    }
}

pub(crate) fn value_hash(value: &Value) -> u64 {
    match value {
        Value::String(text) => hash(text),
        Value::Number(number) => number.as_f64().unwrap_or_default().to_bits(),
        other => u64::from(*other == true),
    }
}

/// A hash of a result without its ids, its amounts and what it repeats of the arguments.
pub(crate) fn result_shape(result: &Value, arguments: &[&Leaf], depth: usize) -> u64 {
    if depth > 4 {
        return 0;
    }
    match result {
        Value::Null => 1,
        Value::Bool(flag) => 2 + u64::from(*flag),
        Value::Number(number) => 4 + sign_class(number.as_f64().unwrap_or_default()),
        Value::String(text) => match embedded_json(text) {
            Some(inner) => result_shape(&inner, arguments, depth + 1),
            // Prose in a list of records is their content, and not a kind of answer.
            None if depth >= 2 && text.contains(' ') => 10,
            None => text_shape(text, arguments),
        },
        Value::Array(items) => items
            .last()
            .map_or(7, |last| mix(8, result_shape(last, arguments, depth + 1))),
        Value::Object(fields) => {
            let shapes = fields.iter().map(|(key, field)| {
                mix(
                    text_shape(key, &[]),
                    result_shape(field, arguments, depth + 1),
                )
            });
            shapes.fold(9, u64::wrapping_add)
        }
    }
}

fn text_shape(text: &str, arguments: &[&Leaf]) -> u64 {
    let mut shape = 10;
    for word in text.split_whitespace().take(12) {
        let word = word.trim_matches(|letter: char| !letter.is_alphanumeric());
        let is_plain = word.len() <= 20
            && word
                .chars()
                .all(|letter| letter.is_alphabetic() || letter == '_');
        let repeats = |leaf: &&Leaf| {
            leaf.value
                .as_str()
                .is_some_and(|value| value.split(' ').any(|part| part.eq_ignore_ascii_case(word)))
        };
        if is_plain && !word.is_empty() && !WORDS.contains(&word) && !arguments.iter().any(repeats)
        {
            shape = mix(shape, hash(word));
        }
    }
    shape
}

/// Whether a result says, by its structure, that nothing was found or done.
pub(crate) fn is_empty_result(result: &Value) -> bool {
    match result {
        Value::Bool(flag) => !flag,
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => {
            let has_error = fields
                .get("error")
                .is_some_and(|error| !error.is_null() && *error != false);
            has_error
                || result["rows_affected"] == 0
                || result["ok"] == false
                || result["success"] == false
        }
        Value::String(text) => embedded_json(text).is_some_and(|inner| is_empty_result(&inner)),
        Value::Null | Value::Number(_) => false,
    }
}
