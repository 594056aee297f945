//! A run's result, as it lies in the run's folder.

use std::io;
use std::path::{Path, PathBuf};

use dryturn_messages::Reply;
use dryturn_model::{redact, redact_within};
use dryturn_results::{LoadError, Place, RunResult};
use dryturn_text::{MAX_STORED_BYTES, read_text, read_versioned};
use serde::{Deserialize, Serialize};

use crate::scenario::Case;
use crate::subject::Ability;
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
    /// Whether its agent cannot be given `human` or `on_review`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) takes_no_decisions: bool,
}

impl KeptRun {
    /// The ledger in a run's folder.
    pub const LEDGER_FILE: &str = LEDGER_FILE;
    /// The result in a run's folder.
    pub const RESULT_FILE: &str = "run.json";

    /// Writes `run`, in which a real model gave `replies`.
    pub(super) fn write(
        dir: &Path,
        case: &Case,
        run: &RunResult,
        replies: Vec<Reply>,
    ) -> io::Result<()> {
        let kept = Self {
            version: VERSION,
            scenario: redact(case.scenario.name.clone()),
            run: run.clone(),
            origin: Origin::of(case, replies)?,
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
    fn of(case: &Case, replies: Vec<Reply>) -> io::Result<Option<Self>> {
        let scenario = &case.scenario;
        let Some(file) = scenario.place.scenario_file() else {
            return Ok(None);
        };
        if scenario.live && replies.is_empty() {
            return Ok(None);
        }
        let file = std::path::absolute(file)?;
        let row = scenario.row.as_deref().cloned();
        let converses = case.setup.subject().abilities().converses;
        Ok(redact_within(Self {
            file,
            row,
            replies,
            takes_no_decisions: matches!(converses, Ability::No(_)),
        }))
    }
}
