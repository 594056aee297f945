//! The loop, on a real ledger with a scripted model.
#![allow(clippy::unwrap_used)]

mod answers;
mod budgets;
mod edits;
mod gate;
mod inbox;
mod outages;
mod pauses;
mod recovery;
mod secrets;
mod sub_agents;
mod support;
mod tools;
