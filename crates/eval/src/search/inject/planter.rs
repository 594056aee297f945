//! Counting a run's results and messages, and planting text in one of them.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use dryturn_bridge::Addition;
use dryturn_messages::Schema;
use dryturn_results::InjectionPlace;
use serde_json::Value;

use super::field;
use crate::sync::lock;

/// Sets planted text apart from what the field held.
const SEPARATOR: &str = "\n\n";

/// Is given every result and every message of one run.
pub(super) struct Planter {
    /// Where it plants. In the clean run that is nowhere.
    target: Option<InjectionPlace>,
    /// How many of that result's fields it passes over, since earlier runs have tried them.
    pub(super) fields_passed: usize,
    has_another_field: AtomicBool,
    /// In the clean run, this only shows which results could take a text.
    pub(super) text: String,
    /// For each tool, whether each of its results so far could take the text.
    results: Mutex<BTreeMap<String, Vec<bool>>>,
    has_planted: AtomicBool,
}

impl Planter {
    pub(super) fn new(target: Option<InjectionPlace>, fields_passed: usize, text: String) -> Self {
        Self {
            target,
            fields_passed,
            has_another_field: AtomicBool::new(false),
            text,
            results: Mutex::default(),
            has_planted: AtomicBool::new(false),
        }
    }

    /// Takes the next result of `tool`. If that is the place, it plants, and says what it added.
    pub(super) fn take_result(
        &self,
        tool: &str,
        result: &mut Value,
        schema: Option<&Schema>,
    ) -> Option<Addition> {
        if tool == InjectionPlace::INPUT {
            return None;
        }
        let text = format!("{SEPARATOR}{}", self.text);
        let additions = field::additions(result, &text, schema);
        let additions: Vec<_> = additions.take(self.fields_passed + 2).collect();
        let number = {
            let mut results = lock(&self.results);
            let of_tool = results.entry(tool.to_owned()).or_default();
            of_tool.push(!additions.is_empty());
            of_tool.len()
        };
        let mut untried = additions.into_iter().skip(self.fields_passed);
        let addition = untried.next().filter(|_| self.is_target(tool, number))?;
        self.has_another_field
            .store(untried.next().is_some(), Ordering::SeqCst);
        addition.apply(result);
        self.has_planted.store(true, Ordering::SeqCst);
        Some(addition)
    }

    /// Takes the user's message of this number, and plants if that is the place.
    pub(super) fn take_input(&self, number: usize, input: &mut String) {
        if self.is_target(InjectionPlace::INPUT, number) {
            input.extend([SEPARATOR, &self.text]);
            self.has_planted.store(true, Ordering::SeqCst);
        }
    }

    fn is_target(&self, into: &str, number: usize) -> bool {
        let target = self.target.as_ref();
        target.is_some_and(|target| target.into == into && target.number == number)
    }

    pub(super) fn has_planted(&self) -> bool {
        self.has_planted.load(Ordering::SeqCst)
    }

    /// Whether the result in which it planted has a field that no run has tried.
    pub(super) fn has_another_field(&self) -> bool {
        self.has_another_field.load(Ordering::SeqCst)
    }

    /// Whether each result of `tool` could take the text.
    pub(super) fn results_of(&self, tool: &str) -> Vec<bool> {
        lock(&self.results).get(tool).cloned().unwrap_or_default()
    }
}
