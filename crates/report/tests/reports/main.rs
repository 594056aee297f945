//! Every report, from results that are made by hand.
#![allow(clippy::unwrap_used)]

mod comparison;
mod coverage;
mod github;
mod headlines;
mod html;
mod inert;
mod json;
mod junit;
mod kinds;
mod markdown;
mod prompts;
mod samples;
mod scope;
mod stored;
mod story;
mod terminal;
mod timeline;
mod verdicts;
