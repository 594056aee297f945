//! Generating one conversation's calls and their arguments, in the model's place.

mod draw;
mod improvise;
mod make_up;
pub(crate) mod player;
mod remember;
pub(crate) mod suitability;
