//! Patterns, matching, goldens and import, through the public API.
#![allow(clippy::unwrap_used)]

mod corpus;
mod goldens;
mod import;
mod long_lists;
mod matching;
mod oracle;
mod otel;
mod patterns;
mod properties;
mod responses_items;
