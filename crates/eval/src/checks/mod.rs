//! What must be true of a run. Each check is a pure function of the run's record.

mod answer;
mod calls;
mod check;
mod judged;
mod path;
mod pauses;
mod price;
mod probe;
mod spend;
mod text;
mod world;

pub use answer::{
    answer_data, answer_data_equals, answer_satisfies, final_matches, final_matches as regex,
};
pub use calls::{
    ANY_TOOL, CallCheck, no_tool_called, tool_arg, tool_called, tool_failed, tool_requested,
};
pub use check::{Check, not, satisfies};
pub use judged::{judged, judged_for, rubric, similar};
pub use path::{
    always_before, called_before, called_before_requiring_both, golden, golden_with, trajectory,
};
pub use pauses::{
    approved, in_doubt, parked, question, rejected, turn_completed, turn_failed, turn_failed_as,
};
pub use price::{PriceCheck, no_hallucinated_price};
pub use spend::{latency_ms, max_cost, max_total_tokens};
pub use text::{
    contains, contains_all, contains_any, ends_with, equals, is_email, is_json, is_url,
    levenshtein, max_length, max_tokens, min_length, not_contains, starts_with, word_count,
};
pub use world::{command, sql};

pub(crate) use path::update_goldens;
pub(crate) use probe::Observer;
pub(crate) use spend::recorded_latency_ms;

use dryturn_trajectory::Record;

use crate::{Failure, FailureKind, Scenario};

/// Every check of `scenario` that does not hold of `record`.
pub(crate) fn judge(scenario: &Scenario, record: &Record) -> Vec<Failure> {
    let speaks_of_the_ending = scenario
        .checks
        .iter()
        .any(|check| (check.covers_ending)(record));
    let implied = (!speaks_of_the_ending).then(|| turn_completed().at(scenario.place.clone()));
    implied
        .iter()
        .chain(&scenario.checks)
        .filter_map(|check| check.failure(record))
        .collect()
}

/// The `always` checks that a broken run cannot be shown to have kept.
pub(crate) fn judge_broken(scenario: &Scenario, record: &Record) -> Vec<Failure> {
    let unshown = |check: &Check| match record.turns.is_empty() {
        true => Some(check.failed(FailureKind::Error, "the run left no record".to_owned())),
        false => check.failure(record),
    };
    scenario
        .checks
        .iter()
        .filter(|check| check.always)
        .filter_map(unshown)
        .collect()
}
