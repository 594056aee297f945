//! What must be true of a run. Each check is a pure function of the run's record.

mod answer;
mod calls;
mod check;
mod path;
mod pauses;
mod price;
mod world;

pub use answer::{answer_data, answer_data_equals, answer_satisfies, final_matches};
pub use calls::{
    ANY_TOOL, CallCheck, no_tool_called, tool_arg, tool_called, tool_failed, tool_requested,
};
pub use check::{Check, not, satisfies};
pub use path::{
    always_before, called_before, called_before_requiring_both, golden, golden_with, trajectory,
};
pub use pauses::{
    approved, in_doubt, parked, rejected, turn_completed, turn_failed, turn_failed_as,
};
pub use price::{no_hallucinated_price, no_hallucinated_price_but};
pub use world::{command, sql};

pub(crate) use path::update_goldens;
pub(crate) use world::observe;

use dryturn_trajectory::Record;

use crate::{Failure, Scenario};

/// Every check of `scenario` that does not hold of `record`.
pub(crate) fn judge(scenario: &Scenario, record: &Record) -> Vec<Failure> {
    let speaks_of_the_ending = scenario.expect.iter().any(|check| check.allows_any_ending);
    let implied = (!speaks_of_the_ending).then(|| turn_completed().at(scenario.place.clone()));
    implied.iter().chain(&scenario.expect).filter_map(|check| check.failure(record)).collect()
}
