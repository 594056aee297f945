//! A run from OpenTelemetry's GenAI spans.
//!
//! `otlp` reads the exports, `span` and `messages` know what the attributes mean, `layers` finds
//! the one span that stands for each call, and `run` puts those spans in a record.

mod layers;
mod messages;
mod otlp;
mod run;
mod span;

pub(super) use otlp::Exports;
pub(super) use run::read;
