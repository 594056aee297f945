//! The loop, on a real ledger with a scripted model.
#![allow(clippy::unwrap_used)]

mod answers;
mod edits;
mod gate;
mod inbox;
mod pauses;
mod recovery;
mod secrets;
mod support;
mod tools;
