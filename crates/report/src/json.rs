//! The JSON report.

use std::collections::BTreeMap;
use std::io::{self, Write};

use dryturn_results::{ScenarioResult, Shard, Summary};
use dryturn_runner::Rate;
use serde::{Deserialize, Serialize};

use crate::{Reporter, Totals};

/// The version of the report's format.
pub(crate) const VERSION: u32 = 1;

/// Which scenarios a report is of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// The fingerprint of the whole plan, before it was split.
    pub plan: Option<String>,
    /// The part of it that was run, unless that was all.
    pub shard: Option<Shard>,
}

/// Writes one JSON object, with a line for each scenario.
pub struct Json<W> {
    out: W,
    scope: Scope,
    rates: Vec<Rate>,
    totals: Totals,
}

impl<W: Write> Json<W> {
    /// A report to `out`.
    pub fn new(out: W, scope: Scope) -> Self {
        Self {
            out,
            scope,
            rates: Vec::new(),
            totals: Totals::default(),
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
            self.begin()?
        } else {
            self.out.write_all(b",")?
        }
        self.rates.push(result.rate);
        self.totals.add(result);
        self.out.write_all(b"\n")?;
        Ok(serde_json::to_writer(&mut self.out, result)?)
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        if self.rates.is_empty() {
            self.begin()?;
        }
        self.out.write_all(b"\n]")?;
        self.field("summary", summary)?;
        for (name, estimate) in [
            ("pass_hat_k", Rate::pass_hat_k as fn(_, _) -> _),
            ("pass_at_k", Rate::pass_at_k),
        ] {
            self.field(
                name,
                (1..)
                    .zip(Rate::mean_by_k(&self.rates, estimate))
                    .collect::<BTreeMap<u32, _>>(),
            )?;
        }
        self.field("usage", self.totals.agent.sum())?;
        self.field("judge_usage", self.totals.judges.sum())?;
        self.field("scope", self.scope.clone())?;
        self.out.write_all(b"}\n")?;
        self.out.flush()
    }
}
