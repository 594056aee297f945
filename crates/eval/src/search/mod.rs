//! Searches: ways to turn one iteration of a scenario into many perturbed runs.
//!
//! A search is a tree of [`Trial`]s. It gives the first, and each trial's result gives those that
//! follow from it. The scheduler runs them as it does any job.

mod crash;
mod explore;
mod inject;
mod view;
mod withheld;

use std::sync::Arc;

use crate::run::{Plain, Trial};
use crate::scenario::Scenario;
pub(crate) use explore::Exploring;
pub(crate) use inject::verify_wording;

/// The run with which this iteration of `scenario` begins.
pub(crate) fn first_trial(scenario: &Scenario, iteration: u32) -> Arc<dyn Trial> {
    if let Some(inject) = &scenario.inject {
        return inject::first_trial(inject);
    }
    match &scenario.crash {
        Some(crash) => crash::first_trial(crash, iteration),
        None => Arc::new(Plain),
    }
}
