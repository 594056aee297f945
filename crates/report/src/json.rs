//! The JSON report.

use std::collections::BTreeMap;
use std::io::{self, Write};

use dryturn_eval::{ScenarioResult, Summary};
use dryturn_runner::Rate;

use crate::Reporter;

/// The version of the report's format.
const VERSION: u32 = 1;

/// Writes one JSON object, with a line for each scenario.
pub struct Json<W> {
    out: W,
    rates: Vec<Rate>,
}

impl<W: Write> Json<W> {
    /// A report to `out`.
    pub fn new(out: W) -> Self {
        Self { out, rates: Vec::new() }
    }

    fn begin(&mut self) -> io::Result<()> {
        write!(self.out, r#"{{"version":{VERSION},"scenarios":["#)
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
        self.out.write_all(b"\n")?;
        Ok(serde_json::to_writer(&mut self.out, result)?)
    }

    fn finish(&mut self, summary: &Summary) -> io::Result<()> {
        if self.rates.is_empty() {
            self.begin()?;
        }
        let pass_hat_k: BTreeMap<_, _> = (1..).zip(Rate::mean_pass_hat_k(&self.rates)).collect();
        let (summary, pass_hat_k) =
            (serde_json::to_string(summary)?, serde_json::to_string(&pass_hat_k)?);
        writeln!(self.out, "\n],\"summary\":{summary},\"pass_hat_k\":{pass_hat_k}}}")?;
        self.out.flush()
    }
}
