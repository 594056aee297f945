//! One page that needs no network. Results go into it as JSON, and its script shows them only as text.

use std::io::{self, Write};

use dryturn_results::{RunResult, ScenarioResult, Summary};
use dryturn_trajectory::{PromptTable, Record};
use serde_json::{Value, json};

use crate::explanation::{headline, tally};
use crate::timeline::timeline;
use crate::{Commands, Kind, Reporter, Totals, story};

pub(super) const KIND: Kind = Kind {
    name: "html",
    open: |out, _, commands| Box::new(Html::new(out, commands)),
};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// The page's one script is these files, in this order.
const SCRIPT: &str = concat!(
    include_str!("elements.js"),
    include_str!("run.js"),
    include_str!("scenario.js"),
    include_str!("page.js"),
);

/// The verdict, then every scenario and run.
///
/// ```
/// use dryturn_report::{Commands, Html, Reporter};
/// use dryturn_results::{Failure, Place, RunResult, ScenarioResult, Status, Summary};
///
/// # let place = Place::whole("refunds.eval.yaml".as_ref());
/// # let miss = Failure::miss(&place, "a refund", "the model asked for no tool");
/// # let run = RunResult::new(Status::Failed, Default::default(), vec![miss]);
/// # let failed = ScenarioResult::new("a refund is paid", place, Status::Failed, vec![run]);
/// let mut written = Vec::new();
/// let mut report = Html::new(&mut written, Commands::default());
/// report.scenario(&failed)?;
/// report.finish(&Summary { failed: 1, ..Summary::default() })?;
/// drop(report);
///
/// assert!(String::from_utf8(written)?.contains("the model asked for no tool"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Html<W> {
    out: W,
    commands: Commands,
    begun: bool,
    totals: Totals,
    prompts: PromptTable,
}

impl<W: Write> Html<W> {
    /// A report to `out`.
    pub fn new(out: W, commands: Commands) -> Self {
        Self {
            out,
            commands,
            begun: false,
            totals: Totals::default(),
            prompts: PromptTable::default(),
        }
    }

    /// Writes the next item of the page's data, which is a list of the scenarios and then the verdict.
    fn write_item(&mut self, item: &Value, after: &str) -> io::Result<()> {
        if !self.begun {
            self.begun = true;
            let page = PAGE.replace("/* page.css */", STYLE);
            write!(
                self.out,
                r#"{page}<script type="application/json" id="data">["#
            )?;
        }
        // Without a `<`, no text can end the script element or open a comment in it.
        let json = item.to_string().replace('<', "\\u003c");
        writeln!(self.out, "{json}{after}")
    }
}

impl<W: Write> Reporter for Html<W> {
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()> {
        self.totals.add(result);
        self.write_item(&scenario_data(result, &self.commands, &self.prompts), ",")
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        let verdict = json!({
            "counts": summary,
            "blocks": summary.blocks(),
            "tally": tally(summary),
            "spent": self.totals.to_string(),
            "prompts": self.prompts,
        });
        self.write_item(&verdict, "]")?;
        writeln!(self.out, "</script>")?;
        writeln!(self.out, "<script type=\"module\">\n{SCRIPT}</script>")?;
        writeln!(self.out, "</body>\n</html>")?;
        self.out.flush()
    }
}

fn scenario_data(result: &ScenarioResult, commands: &Commands, prompts: &PromptTable) -> Value {
    json!({
        "name": result.name,
        "status": result.status,
        "tags": result.tags,
        "place": result.place,
        "rate": result.rate,
        "headline": headline(result),
        "story": story_data(result, commands),
        "replayed": result.runs.iter().any(|run| run.replayed),
        "spend": result.spend,
        "runs": result.runs.iter().map(|run| run_data(run, prompts)).collect::<Value>(),
    })
}

/// Null for a scenario that was not explored.
fn story_data(result: &ScenarioResult, commands: &Commands) -> Value {
    if result.exploration.is_none() {
        return Value::Null;
    }
    json!({
        "events": result.runs.first().map(story::events).unwrap_or_default(),
        "effort": story::effort(result),
        "commands": commands.offered(result),
    })
}

fn run_data(run: &RunResult, prompts: &PromptTable) -> Value {
    json!({
        "status": run.status,
        "failures": run.failures,
        "killed": run.crash_point,
        "fault": run.fault.as_ref().map(ToString::to_string),
        "sweep": run.sweep,
        "planted": run.planted.as_ref().map(|planted| json!({
            "where": planted.to_string(),
            "point": planted.point.to_string(),
            "text": planted.text,
        })),
        "source": run.source,
        "resumed": run.resumed,
        "kept": run.kept.as_ref().map(|kept| kept.to_string_lossy()),
        "ms": run.duration_ms,
        "usage": run.record.trajectory.usage,
        "grades": run.grades().collect::<Vec<_>>(),
        "timeline": timeline_data(&run.record, prompts),
    })
}

/// A line that sums up a system prompt or tools has the number of the whole, which the page has once.
fn timeline_data(record: &Record, prompts: &PromptTable) -> Value {
    let mut lines = Vec::new();
    for line in timeline(record) {
        let mut data = json!(line);
        if let Some(whole) = &line.whole {
            data["prompt"] = prompts.number(whole).into();
        }
        lines.push(data);
    }
    lines.into()
}
