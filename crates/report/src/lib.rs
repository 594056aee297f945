#![doc = include_str!("../README.md")]

mod comparison;
mod explanation;
mod failures;
mod github;
mod html;
mod json;
mod junit;
mod markdown;
mod stored;
mod terminal;
mod text;
mod timeline;
mod totals;

use std::io;

use dryturn_results::{ScenarioResult, Summary};

pub use comparison::write_comparison;
pub use failures::{write_failures, write_runs};
pub use github::Github;
pub use html::Html;
pub use json::{Json, Scope};
pub use junit::Junit;
pub use markdown::Markdown;
pub use stored::Stored;
pub use terminal::Terminal;
pub use text::Inert;
pub use timeline::write_timeline;
use totals::Totals;

/// Turns results into a report.
pub trait Reporter {
    /// Takes the next scenario's result.
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()>;

    /// Ends the report, and flushes it.
    fn finish(&mut self, summary: &Summary) -> io::Result<()>;
}
