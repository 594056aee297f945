//! The loop, on a real ledger with a scripted model.
#![allow(clippy::unwrap_used)]

mod answers;
mod gate;
mod pauses;
mod recovery;
mod secrets;
mod support;
mod tools;
