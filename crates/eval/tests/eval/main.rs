//! Scenarios, from their files to their verdicts.
#![allow(clippy::unwrap_used)]

mod checks;
#[cfg(unix)]
mod commands;
mod corpus;
mod crashes;
mod datasets;
mod files;
mod human;
mod never_green;
mod prices;
mod properties;
mod rust;
mod support;
mod text;
mod tools;
