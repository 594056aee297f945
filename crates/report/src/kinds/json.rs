//! The JSON report.

use std::collections::BTreeMap;
use std::io::{self, Write};

use dryturn_results::{Coverage, ScenarioResult, Summary};
use dryturn_runner::Rate;
use dryturn_trajectory::PromptTable;
use serde::Serialize;

use crate::totals::TotalCoverage;
use crate::{Kind, Reporter, Scope, Totals};

pub(super) const KIND: Kind = Kind {
    name: "json",
    open: |out, scope, _| Box::new(Json::new(out, scope.clone())),
};

/// The version of the report's format.
pub(crate) const VERSION: u32 = 1;

/// Writes one JSON object, with a line for each scenario.
///
/// ```
/// use dryturn_report::{Json, Scope, Reporter};
/// use dryturn_results::{Failure, Place, RunResult, ScenarioResult, Status, Summary};
///
/// # let place = Place::whole("refunds.eval.yaml".as_ref());
/// # let miss = Failure::miss(&place, "a refund", "the model asked for no tool");
/// # let run = RunResult::new(Status::Failed, Default::default(), vec![miss]);
/// # let failed = ScenarioResult::new("a refund is paid", place, Status::Failed, vec![run]);
/// let mut written = Vec::new();
/// let mut report = Json::new(&mut written, Scope::default());
/// report.scenario(&failed)?;
/// report.finish(&Summary { failed: 1, ..Summary::default() })?;
/// drop(report);
///
/// let json: serde_json::Value = serde_json::from_slice(&written)?;
/// assert_eq!(json["scenarios"][0]["status"], "failed");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Json<W> {
    out: W,
    scope: Scope,
    rates: Vec<Rate>,
    totals: Totals,
    coverage: TotalCoverage,
    prompts: PromptTable,
}

impl<W: Write> Json<W> {
    /// A report to `out`.
    pub fn new(out: W, scope: Scope) -> Self {
        Self {
            out,
            scope,
            rates: Vec::new(),
            totals: Totals::default(),
            coverage: TotalCoverage::default(),
            prompts: PromptTable::default(),
        }
    }

    fn begin(&mut self) -> io::Result<()> {
        write!(self.out, r#"{{"version":{VERSION},"scenarios":["#)
    }

    fn field(&mut self, name: &str, value: impl Serialize) -> io::Result<()> {
        write!(self.out, ",\n\"{name}\":{}", serde_json::to_string(&value)?)
    }
}

impl<W: Write> Reporter for Json<W> {
    fn scenario(&mut self, result: &ScenarioResult) -> io::Result<()> {
        if self.rates.is_empty() {
            self.begin()?;
        } else {
            self.out.write_all(b",")?;
        }
        // An exploration says nothing of how often a model passes.
        if result.exploration.is_some() {
            self.rates.push(Rate::default());
        } else {
            self.rates.push(result.rate);
        }
        self.coverage.add(Some(&result.coverage));
        self.totals.add(result);
        self.out.write_all(b"\n")?;
        let write = || serde_json::to_writer(&mut self.out, result);
        Ok(self.prompts.apply(write)?)
    }

    fn stored_coverage(&mut self, coverage: Option<&Coverage>) {
        self.coverage.add(coverage);
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        if self.rates.is_empty() {
            self.begin()?;
        }
        self.out.write_all(b"\n]")?;
        self.field("summary", summary)?;
        self.field("pass_hat_k", mean_by_k(&self.rates, Rate::pass_hat_k))?;
        self.field("pass_at_k", mean_by_k(&self.rates, Rate::pass_at_k))?;
        self.field("usage", self.totals.agent)?;
        self.field("judge_usage", self.totals.judges)?;
        if let Some(usage) = self.totals.users {
            self.field("user_usage", usage)?;
        }
        self.field("coverage", self.coverage.known().cloned())?;
        if !self.prompts.is_empty() {
            self.field("prompts", self.prompts.clone())?;
        }
        self.field("scope", self.scope.clone())?;
        self.out.write_all(b"}\n")?;
        self.out.flush()
    }
}

/// The scenarios' mean estimate for each k, from 1.
fn mean_by_k(rates: &[Rate], estimate: fn(Rate, u32) -> Option<f64>) -> BTreeMap<u32, f64> {
    (1..).zip(Rate::mean_by_k(rates, estimate)).collect()
}
