//! Reading JSON reports back, and putting shards together.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dryturn_results::{ScenarioResult, Shard, Spreads, Status};
use dryturn_runner::Rate;
use dryturn_text::{MAX_STORED_BYTES, listed, read_text, read_versioned};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Scope;
use crate::json::VERSION;

/// A JSON report, read back. Its runs stay as text until they are asked for, which takes a third of
/// the memory.
pub struct Stored {
    /// Which scenarios it is of.
    pub scope: Scope,
    pub(crate) scenarios: Vec<Entry>,
}

struct File {
    path: PathBuf,
    text: String,
}

/// One scenario of a report.
pub(crate) struct Entry {
    pub(crate) outline: Outline,
    file: Arc<File>,
    at: Range<usize>,
}

/// What a comparison needs of a [`ScenarioResult`].
#[derive(Deserialize)]
pub(crate) struct Outline {
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) rate: Rate,
    pub(crate) spend: Spreads,
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> String {
    format!("{} cannot be read as a report: {why}", path.display())
}

impl File {
    fn read<'a, T: Deserialize<'a>>(&'a self, at: Range<usize>) -> Result<T, String> {
        serde_json::from_str(&self.text[at.clone()]).map_err(|cause| {
            let line = self.text[..at.start].matches('\n').count() + 1;
            let cause = dryturn_messages::json_fault(&cause);
            unreadable(
                &self.path,
                format!("in the scenario that begins on line {line}: {cause}"),
            )
        })
    }
}

impl Stored {
    /// Reads a report of this or an earlier version.
    pub fn read(path: &Path) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Report<'a> {
            #[serde(default)]
            scope: Scope,
            #[serde(borrow)]
            scenarios: Vec<&'a RawValue>,
        }
        let text = read_text(path, MAX_STORED_BYTES).map_err(|why| unreadable(path, why))?;
        let file = Arc::new(File {
            path: path.to_owned(),
            text,
        });
        let Report { scope, scenarios } =
            read_versioned(&file.text, VERSION).map_err(|why| unreadable(path, why))?;
        let entry = |raw: &RawValue| {
            let start = raw.get().as_ptr().addr() - file.text.as_ptr().addr();
            let at = start..start + raw.get().len();
            Ok(Entry {
                outline: file.read(at.clone())?,
                file: file.clone(),
                at,
            })
        };
        Ok(Self {
            scope,
            scenarios: scenarios
                .into_iter()
                .map(entry)
                .collect::<Result<_, String>>()?,
        })
    }

    /// Each scenario's result, in order.
    pub fn results(&self) -> impl Iterator<Item = Result<ScenarioResult, String>> {
        self.scenarios
            .iter()
            .map(|entry| entry.file.read(entry.at.clone()))
    }

    /// Puts shards together as the report of the whole run, or joins whole reports of different
    /// scenarios. A shard that is missing, given twice or from another plan is refused.
    pub fn merge(reports: Vec<Self>) -> Result<Self, String> {
        let merged = match reports.iter().find_map(|report| report.scope.shard) {
            Some(shard) => Self::of_shards(reports, shard.numbers().1)?,
            None => Self {
                scope: if let [only] = &reports[..] {
                    only.scope.clone()
                } else {
                    Scope::default()
                },
                scenarios: reports
                    .into_iter()
                    .flat_map(|report| report.scenarios)
                    .collect(),
            },
        };
        let mut names = HashSet::new();
        let mut all = merged.scenarios.iter().map(|entry| &entry.outline.name);
        match all.find(|name| !names.insert(*name)) {
            Some(twice) => Err(format!("the scenario {twice:?} is there twice")),
            None if names.is_empty() => Err("there is no scenario to report".to_owned()),
            None => Ok(merged),
        }
    }

    fn of_shards(mut reports: Vec<Self>, of: usize) -> Result<Self, String> {
        let plan = reports.first().and_then(|report| report.scope.plan.clone());
        let index = |report: &Self| {
            let (index, its_of) = report.scope.shard.map(Shard::numbers)?;
            (its_of == of && report.scope.plan == plan).then_some(index)
        };
        reports.sort_by_key(index);
        let given: Vec<usize> = reports.iter().map(index).collect::<Option<_>>().ok_or(
            "these are not shards of one run: their scenarios or their number of shards differ",
        )?;
        if let Some(twice) = given.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(format!("shard {}/{of} is given twice", twice[0]));
        }
        if given.len() < of {
            let missing = (1..=of).filter(|index| !given.contains(index)).take(100);
            let missing = listed(missing.map(|index| format!("{index}/{of}")));
            return Err(format!("shards are missing: {missing}"));
        }
        let mut hands: Vec<_> = reports
            .into_iter()
            .map(|report| report.scenarios.into_iter())
            .collect();
        let rounds = hands.iter().map(ExactSizeIterator::len).max().unwrap_or(0);
        Ok(Self {
            scope: Scope { plan, shard: None },
            scenarios: (0..rounds * of)
                .filter_map(|dealt| hands[dealt % of].next())
                .collect(),
        })
    }
}
