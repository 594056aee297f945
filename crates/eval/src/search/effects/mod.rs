//! Counting what a run's tools do, to hold a perturbed run against its clean one.

mod arguments;
mod counter;
mod repeats;

pub(super) use arguments::{Mask, first_difference};
pub(super) use counter::{EffectCounter, Effects};
pub(super) use repeats::{harmful_repeats, ran_too_often};
