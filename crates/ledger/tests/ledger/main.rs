//! The ledger's promises, through its public API.
#![allow(clippy::unwrap_used)]

mod approvals;
#[cfg(feature = "postgres")]
mod connecting;
mod defects;
mod deleting;
mod effects;
mod files;
mod hosted;
mod interposed;
mod leases;
mod migration;
mod model;
mod once;
mod once_crashes;
mod questions;
mod resuming;
mod stores;
mod support;
mod work;
