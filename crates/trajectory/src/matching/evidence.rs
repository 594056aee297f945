//! Whether a trajectory shows enough for a match, or a mismatch, to mean something.

use std::collections::BTreeSet;

use super::{CallsSeen, Expected, ExpectedCall};
use crate::{Call, Trajectory, Undecidable};

/// How many pairs of an expected and an actual call a refutation looks at.
const MAX_COMPARISONS: usize = 1_000_000;

impl Expected {
    /// Fails if every path would match, so that a match shows nothing.
    pub fn can_miss(&self) -> Result<(), Undecidable> {
        let mode = self.rules.mode;
        if self.calls.is_empty() && mode.allows_extra() {
            return Err(Undecidable(format!(
                "every path matches no calls in the mode `{mode}`"
            )));
        }
        Ok(())
    }

    /// Fails unless every call that bears on the verdict was within sight.
    pub(super) fn require_sight(&self, actual: &Trajectory) -> Result<(), Undecidable> {
        let Err(out_of_sight) = actual.sees_all_executions() else {
            return Ok(());
        };
        if self.rules.calls_seen == CallsSeen::Requested {
            return actual.sees_requests();
        }
        // A mode that allows no further call says something about every tool.
        if !self.rules.mode.allows_extra() {
            return Err(out_of_sight);
        }
        let named: BTreeSet<_> = self.calls.iter().map(ExpectedCall::name).collect();
        named
            .into_iter()
            .try_for_each(|tool| actual.sees_executions_of(tool))
    }

    /// Fails if the order counts, and a call was put off until after one that is listed behind it.
    pub(super) fn require_order(&self, actual: &Trajectory) -> Result<(), Undecidable> {
        if !self.rules.mode.is_ordered() || self.rules.calls_seen == CallsSeen::Requested {
            return Ok(());
        }
        let counts = |call: &Call| {
            call.may_have_started() && self.calls.iter().any(|named| named.name == call.name)
        };
        for (position, call) in actual.calls.iter().enumerate() {
            if let Some(step) = call.put_off_until
                && counts(call)
                && let Some(other) = actual.calls[position + 1..]
                    .iter()
                    .find(|other| other.step_of_execution() <= step && counts(other))
            {
                return Err(Undecidable(format!(
                    "the agent put off {call} to a later step, so it may have run after {other}; \
                     check the order with `called_before`"
                )));
            }
        }
        Ok(())
    }

    /// Fails if a mismatch with `actual` might only be due to arguments that could not be read: see
    /// [`Pattern::unreadable`](crate::Pattern::unreadable). A refutation asks this before it holds.
    /// `is_optional` says of a tool and a field's path whether calls may leave that field out.
    pub fn can_read(
        &self,
        actual: &Trajectory,
        is_optional: &dyn Fn(&str, &str) -> bool,
    ) -> Result<(), Undecidable> {
        let mut comparisons = 0;
        for expected in &self.calls {
            let Some(pattern) = self.compared_pattern(expected) else {
                continue;
            };
            let tool = &expected.name;
            comparisons += actual.calls.len();
            if comparisons > MAX_COMPARISONS {
                let why = "the paths are too long to rule out arguments of another type";
                return Err(Undecidable(why.to_owned()));
            }
            let calls = actual.calls_by_name(tool);
            for call in calls.filter(|call| self.rules.calls_seen.sees(call)) {
                let Ok(given) = call.arguments.object() else {
                    return Err(Undecidable(format!(
                        "the arguments of {call} cannot be read"
                    )));
                };
                let unreadable = pattern.unreadable(Some(given), &|path| is_optional(tool, path));
                if let Some(unreadable) = unreadable {
                    return Err(Undecidable(format!("in {call}, {unreadable}")));
                }
            }
        }
        Ok(())
    }
}
