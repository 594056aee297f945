//! `--json-lines`: the usual output, for a test runner to read as it comes.

use std::io::{self, Write};

use dryturn_eval::Planned;
use dryturn_report::{Commands, Reporter, Terminal};
use dryturn_results::{ScenarioResult, Summary};
use serde_json::{Value, json};

/// The line for a scenario that is only listed.
pub(super) fn listed(scenario: &Planned) -> Value {
    json!({
        "name": scenario.name(),
        "line": scenario.place().line,
        "tags": scenario.tags(),
    })
}

/// A line for each result, with the text that the terminal would show.
pub(super) struct JsonLines<W> {
    pub(super) out: W,
    pub(super) commands: Commands,
}

impl<W: Write> Reporter for JsonLines<W> {
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()> {
        let mut coloured = Vec::new();
        Terminal::new(&mut coloured, self.commands.clone()).scenario(result)?;
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&coloured)).to_string();
        let line = json!({
            "name": result.name,
            "status": result.status,
            "text": dryturn_model::redact(text),
        });
        write_line(&mut self.out, &line)?;
        self.out.flush()
    }

    fn finish(&mut self, _: &Summary) -> io::Result<()> {
        self.out.flush()
    }
}

/// JSON may hold a bare DEL, which output to a pipe would lose along with the colours.
pub(super) fn write_line(out: &mut impl Write, line: &Value) -> io::Result<()> {
    writeln!(out, "{}", line.to_string().replace('\x7f', "\\u007f"))
}
