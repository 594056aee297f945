//! Annotations for GitHub Actions, which reads them from a step's standard output.

use std::io::{self, Write};

use dryturn_results::{ScenarioResult, Status, Summary};

use crate::explanation::{explanation, gaps_in_sweep, resumed};
use crate::{Commands, Inert, Kind, Reporter, Scope};

pub(super) const KIND: Kind = Kind {
    name: "github",
    open: |out, scope, commands| Box::new(Github::new(out, commands).with_scope(scope.clone())),
};

/// An error on the line of each scenario that blocks a deploy, a warning for each that was skipped,
/// and a notice for each that passed an exploration, a partial sweep or on resumed runs. A last
/// notice says what the command left out, if it left out anything.
pub struct Github<W> {
    out: W,
    commands: Commands,
    scope: Scope,
}

impl<W: Write> Github<W> {
    /// A report to `out`.
    pub fn new(out: W, commands: Commands) -> Self {
        Self {
            out,
            commands,
            scope: Scope::default(),
        }
    }

    /// Has it say what the command behind it left out.
    #[must_use]
    pub fn with_scope(mut self, scope: Scope) -> Self {
        self.scope = scope;
        self
    }
}

/// Escapes the message of a workflow command, which must stay on one line.
fn escape_message(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

/// Escapes the value of a `name=value` pair, which `:` or `,` would end.
fn escape_property(text: &str) -> String {
    escape_message(&Inert(text).to_string())
        .replace(':', "%3A")
        .replace(',', "%2C")
}

impl<W: Write> Reporter for Github<W> {
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()> {
        let has_a_note = result.exploration.is_some()
            || result.injection.is_some()
            || gaps_in_sweep(result).is_some()
            || resumed(result).is_some();
        let level = match result.status {
            Status::Passed if has_a_note => "notice",
            Status::Passed => return Ok(()),
            Status::Skipped => "warning",
            Status::Failed | Status::Errored | Status::Undecided => "error",
        };
        let file = escape_property(result.place.file.trim_start_matches("./"));
        let line = result.place.line.max(1);
        let title = escape_property(&format!("{}: {}", result.status, result.name));
        let message = escape_message(explanation(result, &self.commands)?.trim_end());
        let command = format!("::{level} file={file},line={line},title={title}::{message}\n");
        self.out.write_all(command.as_bytes())?;
        self.out.flush()
    }

    fn finish(&mut self, _: &Summary) -> io::Result<()> {
        if !self.scope.left_out().is_empty() {
            let message = escape_message(&self.scope.text());
            writeln!(
                self.out,
                "::notice title=dryturn ran only a part::{message}"
            )?;
        }
        self.out.flush()
    }
}
