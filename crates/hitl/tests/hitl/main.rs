//! Driving a session that has no ledger.
#![allow(clippy::unwrap_used)]

mod deadlines;
mod driving;
mod one_shot;
mod plain;
mod questions;
