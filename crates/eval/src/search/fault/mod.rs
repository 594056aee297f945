//! Making one execution of a tool, or one request to the model, go wrong, and doing so for each.

mod injector;
mod mixed_in;
mod rules;
mod sweep;
mod writes;

use std::sync::Arc;

use crate::run::Trial;
use crate::scenario::Faults;
pub(super) use mixed_in::MixedIn;

/// The run with which a fault sweep begins.
pub(super) fn first_trial(faults: Faults, is_live: bool) -> Arc<dyn Trial> {
    Arc::new(sweep::CleanRun::new(faults, is_live))
}
