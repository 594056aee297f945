//! Patterns, matching, goldens and import, through the public API.
#![allow(clippy::unwrap_used)]

mod agents;
mod coding_agents;
mod corpus;
mod decisions;
mod endings;
mod frameworks;
mod goldens;
mod google;
mod hidden_calls;
mod import;
mod long_lists;
mod matching;
mod oracle;
mod otel;
mod patterns;
mod prompts;
mod properties;
mod responses_items;
mod traces;
mod unknown_parts;
mod unseen;
