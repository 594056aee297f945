//! Scenarios, from their files to their verdicts.
#![allow(clippy::unwrap_used)]

mod checks;
#[cfg(unix)]
mod commands;
mod corpus;
mod files;
mod never_green;
mod prices;
mod rust;
mod support;
mod tools;
