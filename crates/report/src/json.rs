//! The JSON report: writing it, reading it back, and putting shards together.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};
use std::path::Path;

use dryturn_eval::{ScenarioResult, Shard, Summary};
use dryturn_runner::Rate;
use dryturn_trajectory::{MAX_BYTES, listed, read_text, read_versioned};
use serde::{Deserialize, Serialize};

use crate::{Reporter, Totals};

/// The version of the report's format.
const VERSION: u32 = 1;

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
        Self { out, scope, rates: Vec::new(), totals: Totals::default() }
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
        for (name, estimate) in
            [("pass_hat_k", Rate::pass_hat_k as fn(_, _) -> _), ("pass_at_k", Rate::pass_at_k)]
        {
            self.field(
                name,
                (1..).zip(Rate::mean_by_k(&self.rates, estimate)).collect::<BTreeMap<u32, _>>(),
            )?;
        }
        self.field("usage", self.totals.agent.sum())?;
        self.field("judge_usage", self.totals.judges.sum())?;
        self.field("scope", self.scope.clone())?;
        self.out.write_all(b"}\n")?;
        self.out.flush()
    }
}

/// A JSON report, read back.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Stored {
    /// Which scenarios it is of.
    #[serde(default)]
    pub scope: Scope,
    /// Their results.
    pub scenarios: Vec<ScenarioResult>,
}

impl Stored {
    /// Reads a report of this or an earlier version.
    pub fn read(path: &Path) -> Result<Self, String> {
        let text = read_text(path, MAX_BYTES);
        text.and_then(|text| read_versioned(&text, VERSION))
            .map_err(|why| format!("{} cannot be read as a report: {why}", path.display()))
    }

    /// Puts shards together as the report of the whole run, or joins whole reports of different
    /// scenarios. A shard that is missing, given twice or from another plan is refused.
    pub fn merge(mut reports: Vec<Self>) -> Result<Self, String> {
        let scope = reports.first().map(|report| report.scope.clone()).unwrap_or_default();
        let merged = match reports.iter().find_map(|report| report.scope.shard) {
            None => Self {
                scope: if reports.len() == 1 { scope } else { Scope::default() },
                scenarios: reports.into_iter().flat_map(|report| report.scenarios).collect(),
            },
            Some(shard) => {
                let of = shard.numbers().1;
                let index = |report: &Self| {
                    report
                        .scope
                        .shard
                        .map(Shard::numbers)
                        .filter(|numbers| numbers.1 == of && report.scope.plan == scope.plan)
                        .map(|numbers| numbers.0)
                };
                reports.sort_by_key(index);
                let given: Vec<usize> = reports.iter().map(index).collect::<Option<_>>().ok_or("these are not shards of one run: their scenarios or their number of shards differ")?;
                if let Some(twice) = given.windows(2).find(|pair| pair[0] == pair[1]) {
                    return Err(format!("shard {}/{of} is given twice", twice[0]));
                }
                if given.len() < of {
                    return Err(format!(
                        "shards are missing: {}",
                        listed(
                            (1..=of)
                                .filter(|index| !given.contains(index))
                                .take(100)
                                .map(|index| format!("{index}/{of}"))
                        )
                    ));
                }
                let mut hands: Vec<_> =
                    reports.into_iter().map(|report| report.scenarios.into_iter()).collect();
                let rounds = hands.iter().map(ExactSizeIterator::len).max().unwrap_or(0);
                Self {
                    scope: Scope { shard: None, ..scope },
                    scenarios: (0..rounds * of)
                        .filter_map(|dealt| hands[dealt % of].next())
                        .collect(),
                }
            }
        };
        let mut names = HashSet::new();
        match merged.scenarios.iter().find(|scenario| !names.insert(&scenario.name)) {
            Some(twice) => Err(format!("the scenario {:?} is there twice", twice.name)),
            None if names.is_empty() => Err("there is no scenario to report".to_owned()),
            None => Ok(merged),
        }
    }
}
