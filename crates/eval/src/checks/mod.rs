//! What must be true of a run. Each check is a pure function of the run's record.
//!
//! A check holds, misses, or cannot tell. It cannot tell when the record's source could not show
//! what it asks, or when it cannot read the value that it tests. That is an error, under [`not`] too.

mod agent;
mod answer;
mod argument;
mod asked;
mod calls;
mod check;
mod claim;
mod combine;
mod fields;
mod finding;
mod fit;
mod golden;
mod golden_file;
mod group;
mod judged;
mod model_input;
mod needs;
mod observer;
mod part;
mod path;
mod pauses;
mod price;
mod probe;
mod quote;
mod results;
mod search;
mod spend;
mod text;
mod timeline;
mod traces;
mod turns;
mod world;

pub(crate) use answer::composed;
pub use answer::{
    answer_data, answer_data_equals, answer_satisfies, final_matches, final_matches as regex,
};
pub use argument::tool_arg;
pub use calls::{CallCheck, no_tool_called, tool_called, tool_failed, tool_requested};
pub use check::{Check, not, satisfies};
pub use claim::{ClaimCheck, claim};
pub use golden::{GoldenCheck, golden};
pub use group::{any_of, every_turn, turn};
pub use judged::{judged, judged_for, rubric, similar};
pub use model_input::model_input;
pub use needs::ANY_TOOL;
pub use path::{OrderCheck, always_before, called_before, trajectory};
pub use pauses::{
    approved, in_doubt, over_budget, over_budget_of, parked, question, rejected, turn_completed,
    turn_failed, turn_failed_as,
};
pub use price::{PriceCheck, no_hallucinated_price};
pub use spend::{latency_ms, max_cost, max_total_tokens};
pub use text::{
    contains, contains_all, contains_any, ends_with, equals, is_email, is_json, is_url,
    levenshtein, max_length, max_tokens, min_length, not_contains, starts_with, word_count,
};
pub use traces::{TraceCheck, traces_to};
pub use world::{command, observe, sql};

pub(crate) use golden_file::GoldenFile;
pub(crate) use needs::Needs;
pub(crate) use observer::Observer;
pub(crate) use part::{Part, calls_not_excused};
pub(crate) use probe::{CommandEnding, Grading, Probe, observed};
pub(crate) use results::{is_nothing, reads_as_an_error};
pub(crate) use spend::recorded_latency_ms;
pub(crate) use turns::Turns;
