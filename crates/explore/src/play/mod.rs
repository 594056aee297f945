//! Playing one conversation.

mod draw;
mod improvise;
mod make_up;
pub(crate) mod player;
mod remember;
pub(crate) mod suitability;
