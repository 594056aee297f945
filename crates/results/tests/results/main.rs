//! What is worked out from results, and how they are stored.
#![allow(clippy::unwrap_used)]

mod coverage;
mod places;
mod scenarios;
mod shards;
mod statuses;
mod stored;
