//! The calls that were expected, and how to compare them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use dryturn_text::listed;
use serde_json::Value;

use super::expected_call::Wanted;
use super::verdict::Comparison;
use super::{CallsSeen, ExpectedCall, Mismatch, Mode, Parallel, Rules};
use crate::{Args, Pattern, PatternError, Trajectory, Undecidable};

pub(super) type Comparator = Arc<dyn Fn(&Value, &Value) -> bool + Send + Sync>;

/// A path to compare trajectories with.
///
/// ```
/// use dryturn_trajectory::{Call, Expected, ExpectedCall, Mode, Trajectory};
/// use serde_json::json;
///
/// let calls = vec![Call::new("lookup", json!({})), Call::new("refund", json!({"pence": 42}))];
/// let run = Trajectory::new(calls, None);
/// let refund = Expected::new([ExpectedCall::any("refund")]);
///
/// assert!(!refund.clone().mode(Mode::Strict).matches(&run)?);
/// assert!(refund.mode(Mode::Superset).matches(&run)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Expected {
    pub(super) calls: Vec<ExpectedCall>,
    pub(super) rules: Rules,
    pub(super) comparators: BTreeMap<String, Comparator>,
}

impl Expected {
    /// These calls, in this order, with exactly these arguments.
    pub fn new(calls: impl IntoIterator<Item = ExpectedCall>) -> Self {
        Self {
            calls: calls.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Reads a hand-written list of calls, whose arguments are patterns.
    pub fn parse(list: &Value) -> Result<Self, PatternError> {
        let list = list
            .as_array()
            .ok_or_else(|| PatternError("expected a list of `{name, arguments}`".to_owned()))?;
        let mut calls = Vec::with_capacity(list.len());
        for (index, written) in list.iter().enumerate() {
            let call = ExpectedCall::parse(written)
                .map_err(|why| PatternError(format!("call {}: {why}", index + 1)))?;
            calls.push(call);
        }
        Ok(Self::new(calls))
    }

    /// The calls of another run, taken literally, and seen as `calls_seen` says on both sides.
    pub fn like(reference: Trajectory, calls_seen: CallsSeen) -> Self {
        let seen = reference
            .calls
            .into_iter()
            .filter(|call| calls_seen.sees(call));
        Self::new(seen.map(|call| ExpectedCall::literal(call.name, call.arguments)))
            .calls_seen(calls_seen)
    }

    /// The rules as they stand.
    pub fn current_rules(&self) -> &Rules {
        &self.rules
    }

    /// Replaces every rule.
    pub fn rules(self, rules: Rules) -> Self {
        Self { rules, ..self }
    }

    /// Sets which calls must be there, and in what order.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.rules.mode = mode;
        self
    }

    /// Sets how arguments compare.
    pub fn args(mut self, args: Args) -> Self {
        self.rules.args = args;
        self
    }

    /// Sets how one tool's arguments compare.
    pub fn args_for(mut self, tool: impl Into<String>, args: Args) -> Self {
        self.rules.args_by_tool.insert(tool.into(), args);
        self
    }

    /// Compares one tool's arguments with a closure, which gets the expected ones first.
    pub fn compare_with(
        mut self,
        tool: impl Into<String>,
        same: impl Fn(&Value, &Value) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.comparators.insert(tool.into(), Arc::new(same));
        self
    }

    /// Sets whether the order inside one step matters.
    pub fn parallel(mut self, parallel: Parallel) -> Self {
        self.rules.parallel = parallel;
        self
    }

    /// Sets which of the actual calls count.
    pub fn calls_seen(mut self, calls_seen: CallsSeen) -> Self {
        self.rules.calls_seen = calls_seen;
        self
    }

    /// Every tool that it names.
    pub fn tools(&self) -> impl Iterator<Item = &str> {
        let overridden = self
            .rules
            .args_by_tool
            .keys()
            .chain(self.comparators.keys());
        self.calls
            .iter()
            .map(ExpectedCall::name)
            .chain(overridden.map(String::as_str))
    }

    /// Whether `actual` matches.
    pub fn matches(&self, actual: &Trajectory) -> Result<bool, Undecidable> {
        Comparison::new(self, actual)?.holds()
    }

    /// How `actual` fails to match, or `None` if it matches.
    pub fn compare(&self, actual: &Trajectory) -> Result<Option<Mismatch>, Undecidable> {
        Comparison::new(self, actual)?.mismatch()
    }

    /// The pattern for the arguments of `call`, unless the rules or a comparator set it aside.
    pub(super) fn compared_pattern<'c>(&self, call: &'c ExpectedCall) -> Option<&'c Pattern> {
        let Wanted::Pattern(pattern) = &call.wanted else {
            return None;
        };
        let is_ignored = self.rules.args_of(&call.name) == Args::Ignore;
        if is_ignored || self.comparators.contains_key(&call.name) {
            return None;
        }
        Some(pattern)
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = listed(self.calls.iter().map(ExpectedCall::name));
        write!(f, "[{names}] ({})", self.rules.mode)
    }
}
