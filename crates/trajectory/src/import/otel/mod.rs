//! A run from the spans of a trace, whatever wrote them.
//!
//! `exports` gathers spans from the files that `otlp`, `sdk`, `phoenix`, `langfuse` and `langsmith`
//! each read. `span`, `messages` and `tool` know what the attributes mean, with `openinference` and
//! `payload` for the messages of some conventions. `layers` finds the one span that stands for each
//! call, `run` puts those spans in a record, and `unread` refuses a trace that may hold more calls.

mod agents;
mod ending;
mod exports;
mod fields;
mod known_calls;
mod langfuse;
mod langsmith;
mod layers;
mod messages;
mod misplaced;
mod openinference;
mod otlp;
mod payload;
mod phoenix;
mod prompt;
mod run;
mod sdk;
mod span;
mod tool;
mod unread;

use dryturn_messages::wire::Object;

use super::items::Items;
use super::source::Source;
use crate::Record;

/// All the spans of a file make one run between them.
pub(super) const SOURCE: Source = Source::Records {
    recognises: is_trace,
    read,
};

fn read(items: &Items<'_>) -> Result<Vec<Record>, String> {
    Ok(vec![read_run(items, false)?])
}

pub(super) fn is_trace(item: &Object<'_>) -> bool {
    exports::is_trace(item)
}

pub(super) fn read_run(items: &Items<'_>, with_model_input: bool) -> Result<Record, String> {
    let mut exports = exports::Exports::default();
    items.each(|item| exports.add(item, 0))?;
    run::read(&exports.into_spans()?, with_model_input)
}
