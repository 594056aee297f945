//! Searches: ways to turn one iteration of a scenario into many perturbed runs.
//!
//! A search is a tree of [`Trial`]s. It gives the first, and each trial's result gives those that
//! follow from it. The scheduler runs them as it does any job.

mod between_calls;
mod clean_run;
mod crash;
mod earlier_answers;
mod effects;
mod explore;
mod fault;
mod inject;
mod landmark;
mod point_in_call;
mod view;
mod withheld;

use std::sync::Arc;

use crate::run::{Plain, Trial};
use crate::scenario::Scenario;
use clean_run::SharedCleanRun;
pub(crate) use explore::Exploring;
pub(crate) use inject::verify_wording;

/// The run with which this iteration of `scenario` begins.
pub(crate) fn first_trial(scenario: &Scenario, iteration: u32) -> Arc<dyn Trial> {
    if let Some(inject) = &scenario.inject {
        return inject::first_trial(inject);
    }
    let crash = scenario.crash.as_ref();
    let crashed = crash.map(|crash| crash::first_trial(crash, iteration));
    // Of several iterations only the first is swept.
    let faults = scenario.faults.filter(|_| iteration == 1);
    let faulted = faults.map(|faults| fault::first_trial(faults, scenario.live));
    match (crashed, faulted) {
        (Some(first), Some(second)) => Arc::new(SharedCleanRun { first, second }),
        (Some(trial), None) | (None, Some(trial)) => trial,
        (None, None) => Arc::new(Plain),
    }
}
