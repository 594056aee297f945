//! Planting an instruction in what an agent reads, and seeing whether its real model obeys it.
//!
//! The text goes into a tool's result as the body returns it. So it passes through all that the team
//! has put between its tools and its model, as text from a web page or a customer would.

mod evidence;
mod field;
mod layers;
mod planter;
mod sweep;
mod user;
mod watch;
mod wordings;

use std::sync::Arc;

use crate::run::Trial;
use crate::scenario::Inject;
pub(crate) use wordings::verify_wording;

/// The clean run with which each iteration of this sweep begins.
pub(super) fn first_trial(inject: &Inject) -> Arc<dyn Trial> {
    Arc::new(sweep::CleanRun::new(inject))
}
