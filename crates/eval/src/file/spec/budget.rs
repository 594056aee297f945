//! The keys of `budget` and of `raise_budget`.

use dryturn_trajectory::TurnBudget;
use serde::Deserialize;

use crate::LoadError;
use crate::file::yaml::{At, Source, present};

/// Limits on what a turn may spend, its sub-agents included.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BudgetSpec {
    /// Input and output tokens.
    #[serde(default, deserialize_with = "present")]
    tokens: Option<u64>,
    /// US dollars.
    #[serde(default, deserialize_with = "present")]
    cost: Option<f64>,
    /// Time on the run's own clock, such as `90s`. Time spent parked does not count.
    #[serde(default, deserialize_with = "present")]
    time: Option<At<String>>,
}

pub(super) fn compile(spec: At<BudgetSpec>, source: &Source) -> Result<TurnBudget, LoadError> {
    let place = source.place(&spec);
    let mut budget = TurnBudget::default();
    budget.tokens = spec.value.tokens;
    budget.cost = spec.value.cost;
    if let Some(time) = spec.value.time {
        budget = budget.time(source.duration(time)?);
    }
    budget.verify().map_err(|why| place.error(why))?;
    Ok(budget)
}
