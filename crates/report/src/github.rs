//! Annotations for GitHub Actions, which reads them from a step's standard output.

use std::io::{self, Write};

use dryturn_results::{ScenarioResult, Status, Summary};

use crate::explanation::explanation;
use crate::{Inert, Reporter};

/// An error on the line of each scenario that blocks a deploy, and a warning for each that was skipped.
pub struct Github<W>(pub W);

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&Inert(text).to_string())
        .replace(':', "%3A")
        .replace(',', "%2C")
}

impl<W: Write> Reporter for Github<W> {
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()> {
        let level = match result.status {
            Status::Passed => return Ok(()),
            Status::Skipped => "warning",
            _ => "error",
        };
        let (file, line) = (
            property(result.place.file.trim_start_matches("./")),
            result.place.line.max(1),
        );
        let title = property(&format!("{}: {}", result.status, result.name));
        let command = format!(
            "::{level} file={file},line={line},title={title}::{}\n",
            data(explanation(result)?.trim_end())
        );
        self.0.write_all(command.as_bytes())?;
        self.0.flush()
    }

    fn finish(&mut self, _: &Summary) -> io::Result<()> {
        self.0.flush()
    }
}
