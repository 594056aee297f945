//! One page that needs no network. Results go into it as JSON, and its script shows them only as text.

use std::io::{self, Write};

use dryturn_results::{Coverage, GradeSummary, RunResult, ScenarioResult, Status, Summary};
use dryturn_trajectory::PromptTable;
use serde_json::{Value, json};

use crate::explanation::{headline, rate, tally};
use crate::failures::leading_run;
use crate::timeline::timeline;
use crate::totals::TotalCoverage;
use crate::{Commands, Kind, Reporter, Scope, Totals, coverage, grades, story};

pub(super) const KIND: Kind = Kind {
    name: "html",
    open: |out, scope, commands| Box::new(Html::new(out, commands).with_scope(scope.clone())),
};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// The page's one script is these files, in this order.
const SCRIPT: &str = concat!(
    include_str!("elements.js"),
    include_str!("address.js"),
    include_str!("run.js"),
    include_str!("grid.js"),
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
    scope: Scope,
    begun: bool,
    totals: Totals,
    coverage: TotalCoverage,
    prompts: PromptTable,
}

impl<W: Write> Html<W> {
    /// A report to `out`.
    pub fn new(out: W, commands: Commands) -> Self {
        Self {
            out,
            commands,
            scope: Scope::default(),
            begun: false,
            totals: Totals::default(),
            coverage: TotalCoverage::default(),
            prompts: PromptTable::default(),
        }
    }

    /// Has it say what the command behind it left out.
    #[must_use]
    pub fn with_scope(mut self, scope: Scope) -> Self {
        self.scope = scope;
        self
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
        self.coverage.add(Some(&result.coverage));
        self.write_item(&scenario_data(result, &self.commands, &self.prompts), ",")
    }

    fn stored_coverage(&mut self, coverage: Option<&Coverage>) {
        self.coverage.add(coverage);
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        let (heading, tone) = heading(summary, !self.scope.left_out().is_empty());
        let verdict = json!({
            "heading": heading,
            "tone": tone,
            "scope": self.scope.lines(),
            "coverage": self.coverage.known().map(coverage::rows),
            "counts": summary,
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

/// The page's title. Only a whole run in which all was checked has the plain one.
fn heading(summary: &Summary, is_partial: bool) -> (&'static str, Status) {
    if summary.failed > 0 {
        ("Do not ship", Status::Failed)
    } else if summary.errored > 0 {
        ("Do not ship", Status::Errored)
    } else if summary.blocks() {
        ("Do not ship", Status::Undecided)
    } else if is_partial {
        ("Nothing failed, but only a part was run", Status::Skipped)
    } else if summary.skipped > 0 || summary.passed == 0 {
        ("Nothing failed, but not all was checked", Status::Skipped)
    } else {
        ("Every scenario passed", Status::Passed)
    }
}

fn scenario_data(result: &ScenarioResult, commands: &Commands, prompts: &PromptTable) -> Value {
    let leading = leading_run(result);
    let is_leading = |run: &RunResult| leading.is_some_and(|leading| std::ptr::eq(run, leading));
    let runs = result.runs.iter();
    json!({
        "name": result.name,
        "status": result.status,
        "tags": result.tags,
        "place": result.place,
        "rate": rate_data(result),
        "headline": headline(result),
        "commands": commands.offered(result),
        "story": story_data(result),
        "replayed": result.runs.iter().any(|run| run.replayed),
        "spend": result.spend,
        "leading": result.runs.iter().position(is_leading),
        "runs": runs.map(|run| run_data(result, run, commands, prompts)).collect::<Value>(),
    })
}

/// Null for a scenario that has no rate to show.
fn rate_data(result: &ScenarioResult) -> Value {
    let Some((label, (low, high))) = rate(result).zip(result.target.interval(result.rate)) else {
        return Value::Null;
    };
    json!({
        "fraction": format!("{}/{}", result.rate.passed, result.rate.runs()),
        "label": label,
        "value": result.rate.value(),
        "low": low,
        "high": high,
        "goal": result.target.success_rate,
    })
}

/// Null for a scenario that was not explored.
fn story_data(result: &ScenarioResult) -> Value {
    let Some(exploration) = &result.exploration else {
        return Value::Null;
    };
    json!({
        "events": result.runs.first().map(story::events).unwrap_or_default(),
        "effort": story::effort(result),
        "shrunk": story::shrunk(exploration, result),
    })
}

fn run_data(
    result: &ScenarioResult,
    run: &RunResult,
    commands: &Commands,
    prompts: &PromptTable,
) -> Value {
    json!({
        "status": run.status,
        "failures": run.failures,
        "killed": run.crash_point,
        "fault": run.fault.as_ref().map(ToString::to_string),
        "sweep": run.sweep,
        "planted": run.planted.as_ref().map(|planted| json!({
            "where": planted.to_string(),
            "text": planted.text,
        })),
        "repeat": commands.repeat_run(result, run),
        "source": run.source,
        "resumed": run.resumed,
        "kept": run.kept.as_ref().map(|kept| kept.to_string_lossy()),
        "ms": run.duration_ms,
        "usage": run.record.trajectory.usage,
        "grades": run.grades().map(|grade| grade_data(&grade)).collect::<Value>(),
        "timeline": timeline_data(run, prompts),
    })
}

fn grade_data(grade: &GradeSummary) -> Value {
    json!({
        "criterion": grade.criterion,
        "question": grade.question,
        "passed": grade.passed,
        "reason": grade.reason,
        "score": grades::score(grade),
        "model": grade.model,
        "usage": grade.usage,
    })
}

/// A line that sums up a system prompt or tools has the number of the whole, which the page has once.
fn timeline_data(run: &RunResult, prompts: &PromptTable) -> Value {
    let mut lines = Vec::new();
    for line in timeline(run) {
        let mut data = json!(line);
        if let Some(whole) = &line.whole {
            data["prompt"] = prompts.number(whole).into();
        }
        lines.push(data);
    }
    lines.into()
}
