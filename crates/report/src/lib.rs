//! Reports on dryturn's results.
//!
//! Each kind of report is a [`Reporter`] that is fed the one stream of results, in order. None of
//! them knows how runs happen, and none needs all results in memory at once.
//!
//! ```
//! use dryturn_eval::Summary;
//! use dryturn_report::{Json, Reporter};
//!
//! let mut written = Vec::new();
//! Json::new(&mut written, Default::default()).finish(&Summary::default()).unwrap();
//! assert!(written.starts_with(br#"{"version":1,"#));
//! ```

mod comparison;
mod json;
mod terminal;
mod text;
mod timeline;
mod totals;

use std::io;

use dryturn_eval::{ScenarioResult, Summary};

pub use comparison::write_comparison;
pub use json::{Json, Scope, Stored};
pub use terminal::Terminal;
pub use text::Inert;
pub use timeline::{write_failures, write_runs, write_timeline};
use totals::Totals;

/// Turns results into a report.
pub trait Reporter {
    /// Takes the next scenario's result.
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()>;

    /// Ends the report, and flushes it.
    fn finish(&mut self, summary: &Summary) -> io::Result<()>;
}
