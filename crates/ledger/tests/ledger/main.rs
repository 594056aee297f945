//! The ledger's promises, through its public API.
#![allow(clippy::unwrap_used)]

mod approvals;
mod effects;
mod files;
mod leases;
mod model;
mod questions;
mod stores;
mod support;
mod work;
