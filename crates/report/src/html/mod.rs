//! One page that needs no network. Results go into it as JSON, and its script shows them only as text.

use std::io::{self, Write};

use dryturn_results::{RunResult, ScenarioResult, Summary};
use serde_json::{Value, json};

use crate::explanation::{headline, tally};
use crate::timeline::timeline;
use crate::{Reporter, Totals};

/// The verdict, then every scenario and run.
pub struct Html<W> {
    out: W,
    begun: bool,
    totals: Totals,
}

impl<W: Write> Html<W> {
    /// A report to `out`.
    pub fn new(out: W) -> Self {
        Self {
            out,
            begun: false,
            totals: Totals::default(),
        }
    }

    /// Without a `<`, no text can end the script element or open a comment in it.
    fn data(&mut self, before: &str, value: &Value) -> io::Result<()> {
        if !std::mem::replace(&mut self.begun, true) {
            let (page, style) = (include_str!("page.html"), include_str!("page.css"));
            write!(
                self.out,
                "{}<script type=\"application/json\" id=\"data\">[",
                page.replace("/* page.css */", style)
            )?;
        }
        writeln!(
            self.out,
            "{}{before}",
            value.to_string().replace('<', "\\u003c")
        )
    }
}

fn run(run: &RunResult) -> Value {
    json!({
        "status": run.status, "failures": run.failures, "killed": run.crash_point, "sweep": run.sweep,
        "source": run.source, "kept": run.kept.as_ref().map(|kept| kept.to_string_lossy()), "ms": run.duration_ms,
        "usage": run.record.trajectory.usage, "grades": run.grades().collect::<Vec<_>>(), "timeline": timeline(&run.record),
    })
}

impl<W: Write> Reporter for Html<W> {
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()> {
        self.totals.add(result);
        let shown = json!({
            "name": result.name, "status": result.status, "tags": result.tags, "place": result.place, "rate": result.rate,
            "headline": headline(result), "replayed": result.runs.iter().any(|run| run.replayed), "spend": result.spend,
            "runs": result.runs.iter().map(run).collect::<Value>(),
        });
        self.data(",", &shown)
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        let verdict = json!({"counts": summary, "blocks": summary.blocks(), "tally": tally(summary), "spent": self.totals.to_string()});
        self.data("]", &verdict)?;
        writeln!(
            self.out,
            "</script>\n<script type=\"module\">\n{}</script>\n</body>\n</html>",
            include_str!("page.js")
        )?;
        self.out.flush()
    }
}
