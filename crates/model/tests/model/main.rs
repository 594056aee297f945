//! Models, against servers on loopback.
#![allow(clippy::unwrap_used)]

mod corpus;
mod faults;
mod gemini;
mod keys;
mod prices;
mod requests;
mod scripted;
mod secrets;
mod server;
