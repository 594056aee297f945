//! Killing a run at a chosen point, recovering it as production would, and doing so at every point.
//!
//! Only commits and effects outlive a crash, and each effect lies between two commits. So the moments
//! just before and just after each commit stand for every moment at which a run could die.

mod advice;
mod commit;
mod effects;
mod injector;
mod kills;
mod layers;
mod mixed_in;
mod point;
mod reach;
mod recovery;
mod single;
mod store;
mod sweep;

use std::sync::Arc;

use crate::run::Trial;
use crate::scenario::Crash;
pub(super) use mixed_in::MixedIn;
use single::SingleCrash;
use sweep::{CleanRun, Points};

/// The first run of an iteration with these crashes.
pub(super) fn first_trial(crash: &Crash, iteration: u32) -> Arc<dyn Trial> {
    let points = match crash {
        Crash::AfterEffect(tool) => return Arc::new(SingleCrash::after_effect(tool)),
        Crash::BeforeEffect(tool) => return Arc::new(SingleCrash::before_effect(tool)),
        // Of several iterations only the first is swept.
        _ if iteration > 1 => Points::None,
        Crash::Sweep => Points::Each,
        Crash::SweepTwice => Points::EachAndInRecovery,
        Crash::Points(chosen) => Points::Only(chosen.clone()),
    };
    Arc::new(CleanRun::new(points))
}
