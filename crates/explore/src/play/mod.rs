//! Playing one conversation.

mod draw;
mod improvise;
pub(crate) mod player;
pub(crate) mod suitability;
