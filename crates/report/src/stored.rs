//! Reading JSON reports back.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dryturn_results::{Coverage, FailureKind, ScenarioResult, Spreads, Status};
use dryturn_runner::Rate;
use dryturn_text::{MAX_STORED_BYTES, read_text, read_versioned};
use dryturn_trajectory::PromptTable;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::Scope;
use crate::kinds::json::VERSION;

/// A JSON report, read back. Its runs stay as text until they are asked for, which takes a third of
/// the memory.
pub struct Stored {
    /// Which scenarios it is of.
    pub scope: Scope,
    /// The sum over its scenarios. A report from before there was coverage has none.
    pub coverage: Option<Coverage>,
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
    prompts: PromptTable,
    /// Where its JSON is in the file's text.
    at: Range<usize>,
}

/// What a comparison needs of a [`ScenarioResult`].
#[derive(Deserialize)]
pub(crate) struct Outline {
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) rate: Rate,
    pub(crate) spend: Spreads,
    #[serde(default)]
    pub(crate) live: bool,
    #[serde(default)]
    pub(crate) stopped: Option<String>,
    #[serde(default)]
    pub(crate) exploration: Option<ExplorationOutline>,
    pub(crate) runs: RunFacts,
}

#[derive(Deserialize)]
pub(crate) struct ExplorationOutline {
    pub(crate) seed: u64,
    pub(crate) runs: usize,
    #[serde(default)]
    pub(crate) calls_allowed: usize,
}

/// What a scenario's runs show beyond its rate.
#[derive(Deserialize)]
#[serde(from = "Vec<RunOutline>")]
pub(crate) struct RunFacts {
    had_crashes: bool,
    had_faults: bool,
    had_injections: bool,
    /// Whether one missed in a way that no rate forgives: in a sweep, an `always` or a standing rule.
    pub(crate) broke_a_rule: bool,
    /// Whether a judge graded one, or one is a transcript. Either may differ by chance.
    pub(crate) rest_on_a_model: bool,
}

#[derive(Deserialize)]
struct RunOutline {
    #[serde(default)]
    sweep: Option<IgnoredAny>,
    #[serde(default)]
    fault: Option<IgnoredAny>,
    #[serde(default)]
    planted: Option<IgnoredAny>,
    #[serde(default)]
    judge_usage: Option<IgnoredAny>,
    #[serde(default)]
    source: Option<IgnoredAny>,
    failures: Vec<FailureOutline>,
}

#[derive(Deserialize)]
struct FailureOutline {
    kind: FailureKind,
    #[serde(default)]
    always: bool,
}

impl RunOutline {
    fn is_of_a_sweep(&self) -> bool {
        self.sweep.is_some() || self.planted.is_some()
    }

    fn broke_a_rule(&self) -> bool {
        self.failures.iter().any(|failure| {
            failure.kind == FailureKind::Miss && (failure.always || self.is_of_a_sweep())
        })
    }
}

impl RunFacts {
    pub(crate) fn had_a_sweep(&self) -> bool {
        self.had_crashes || self.had_faults || self.had_injections
    }

    /// Whether these runs had a kind of sweep that the `new` ones lack.
    pub(crate) fn has_a_sweep_beyond(&self, new: &Self) -> bool {
        (self.had_crashes && !new.had_crashes)
            || (self.had_faults && !new.had_faults)
            || (self.had_injections && !new.had_injections)
    }
}

impl From<Vec<RunOutline>> for RunFacts {
    fn from(runs: Vec<RunOutline>) -> Self {
        Self {
            had_crashes: runs
                .iter()
                .any(|run| run.sweep.is_some() && run.fault.is_none()),
            had_injections: runs.iter().any(|run| run.planted.is_some()),
            had_faults: runs
                .iter()
                .any(|run| run.sweep.is_some() && run.fault.is_some()),
            broke_a_rule: runs.iter().any(RunOutline::broke_a_rule),
            rest_on_a_model: runs
                .iter()
                .any(|run| run.judge_usage.is_some() || run.source.is_some()),
        }
    }
}

fn unreadable(path: &Path, why: impl std::fmt::Display) -> String {
    format!("{} cannot be read as a report: {why}", path.display())
}

impl File {
    /// Where `part`, which is borrowed from this file's text, lies in it.
    fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    fn parse_scenario<'a, T: Deserialize<'a>>(&'a self, at: Range<usize>) -> Result<T, String> {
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
            #[serde(default)]
            coverage: Option<Coverage>,
            #[serde(default)]
            prompts: PromptTable,
            #[serde(borrow)]
            scenarios: Vec<&'a RawValue>,
        }
        let text = read_text(path, MAX_STORED_BYTES).map_err(|why| unreadable(path, why))?;
        let file = Arc::new(File {
            path: path.to_owned(),
            text,
        });
        let report: Report =
            read_versioned(&file.text, VERSION).map_err(|why| unreadable(path, why))?;
        let mut scenarios = Vec::with_capacity(report.scenarios.len());
        for json in report.scenarios {
            let at = file.range_of(json.get());
            let mut outline: Outline = file.parse_scenario(at.clone())?;
            if outline.exploration.is_some() {
                // It is compared as one verdict, however many runs it made.
                outline.rate = outline.status.rate();
            }
            scenarios.push(Entry {
                outline,
                file: file.clone(),
                prompts: report.prompts.clone(),
                at,
            });
        }
        Ok(Self {
            scope: report.scope,
            coverage: report.coverage,
            scenarios,
        })
    }

    /// Each scenario's result, in order.
    pub fn results(&self) -> impl Iterator<Item = Result<ScenarioResult, String>> {
        self.scenarios.iter().map(|entry| {
            entry
                .prompts
                .apply(|| entry.file.parse_scenario(entry.at.clone()))
        })
    }

    pub(crate) fn outlines(&self) -> impl Iterator<Item = &Outline> {
        self.scenarios.iter().map(|entry| &entry.outline)
    }
}
