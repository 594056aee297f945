//! Driving a session that has no ledger.
#![allow(clippy::unwrap_used)]

mod deadlines;
mod driving;
mod plain;
mod questions;
