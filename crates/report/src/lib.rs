#![doc = include_str!("../README.md")]

mod commands;
mod comparison;
mod coverage;
mod explanation;
mod failures;
mod grades;
mod indented;
mod inert;
mod injection;
mod invocation;
mod kinds;
mod layout;
mod markup;
mod merge;
mod pairing;
mod prompts;
mod scope;
mod stored;
mod story;
mod terminal;
mod time;
mod timeline;
mod totals;

use std::io;

use dryturn_results::{Coverage, ScenarioResult, Summary};

pub use commands::Commands;
pub use comparison::{Change, write_comparison, write_comparison_as_markdown};
pub use failures::{plain_runs, write_failures, write_runs};
pub use inert::{Inert, inert_json};
pub use invocation::{Invocation, SweepPoint};
pub use kinds::{Github, Html, Json, Junit, Kind, Markdown};
pub use pairing::Compared;
pub use scope::Scope;
pub use stored::Stored;
pub use terminal::Terminal;
pub use timeline::{write_run_timeline, write_timeline};
use totals::Totals;

/// Turns results into a report.
pub trait Reporter {
    /// Takes the next scenario's result.
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()>;

    /// Takes the coverage of [`Stored`] scenarios, whose results do not carry their own.
    fn stored_coverage(&mut self, _coverage: Option<&Coverage>) {}

    /// Ends the report, and flushes it.
    fn finish(&mut self, summary: &Summary) -> io::Result<()>;
}
