//! A run's result, as it lies in the run's folder.

use std::io;
use std::path::{Path, PathBuf};

use dryturn_messages::Reply;
use dryturn_model::{redact, redact_within};
use dryturn_results::{LoadError, Place, RunResult};
use dryturn_text::{MAX_STORED_BYTES, read_text, read_versioned};
use serde::{Deserialize, Serialize};

use crate::scenario::Scenario;
use crate::world::LEDGER_FILE;

const VERSION: u32 = 1;

/// A kept run's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeptRun {
    version: u32,
    /// The scenario's name.
    pub scenario: String,
    /// The result, as in the JSON report.
    pub run: RunResult,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) origin: Option<Origin>,
}

/// What it takes to repeat a run without a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) file: PathBuf,
    /// The scenario, if a dataset's row was filled into it.
    pub(crate) row: Option<serde_json::Value>,
    /// What a real model said. It is empty if the scenario has none.
    pub(crate) replies: Vec<Reply>,
}

impl KeptRun {
    /// The ledger in a run's folder.
    pub const LEDGER_FILE: &str = LEDGER_FILE;
    /// The result in a run's folder.
    pub const RESULT_FILE: &str = "run.json";

    /// Writes `run`, in which a real model gave `replies`.
    pub(super) fn write(
        dir: &Path,
        scenario: &Scenario,
        run: &RunResult,
        replies: Vec<Reply>,
    ) -> io::Result<()> {
        let kept = Self {
            version: VERSION,
            scenario: redact(scenario.name.clone()),
            run: run.clone(),
            origin: Origin::of(scenario, replies)?,
        };
        std::fs::write(
            dir.join(Self::RESULT_FILE),
            serde_json::to_vec_pretty(&kept)?,
        )
    }

    /// The result in `dir`, unless the run was killed before it had one.
    pub fn read(dir: &Path) -> Result<Option<Self>, LoadError> {
        let path = dir.join(Self::RESULT_FILE);
        if !path.exists() {
            return Ok(None);
        }
        read_text(&path, MAX_STORED_BYTES)
            .and_then(|text| read_versioned(&text, VERSION))
            .map(Some)
            .map_err(|cause| Place::whole(&path).error(cause))
    }
}

impl Origin {
    /// There is none for a scenario in Rust, or for a live run whose model never replied.
    fn of(scenario: &Scenario, replies: Vec<Reply>) -> io::Result<Option<Self>> {
        let Some(file) = scenario.place.scenario_file() else {
            return Ok(None);
        };
        if scenario.live && replies.is_empty() {
            return Ok(None);
        }
        let file = std::path::absolute(file)?;
        let row = scenario.row.as_deref().cloned();
        Ok(redact_within(Self { file, row, replies }))
    }
}
