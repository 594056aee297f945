//! The last stage, and a run's one way to a disk: keys are removed, and then files are written.

use dryturn_hitl::{Deadline, SALVAGE_TIME, Stopped};
use dryturn_model::redact_within;
use dryturn_results::{Failure, RunResult};

use super::conclude;
use super::context::Run;
use super::goldens::GoldenUpdate;
use super::kept::KeptRun;
use super::resources::{Keep, Resources};
use crate::world::WorldError;

/// In a kept run's folder.
const STDERR_FILE: &str = "agent.stderr";

/// What a run leaves besides its result.
pub(super) struct Leavings {
    pub(super) goldens: Vec<GoldenUpdate>,
    pub(super) stderr: String,
}

/// Writes all that is to be kept of a concluded run, and returns its result without any key.
pub(super) async fn persist(
    run: &Run<'_>,
    result: RunResult,
    leavings: Leavings,
    resources: &Resources,
) -> RunResult {
    let scenario = &run.case.scenario;
    let mut result = redact_within(result).unwrap_or_else(|| {
        let why = "the run's record held a key that could not be removed";
        conclude::never_began(Failure::error(&scenario.place, why).always())
    });
    result.replayed = run.models.recording.was_replayed();
    if run.trial.clean_run().is_none()
        && let Err(why) = run.models.recording.save(&scenario.name)
    {
        conclude::add_error(&mut result, Failure::error(&scenario.place, why).always());
    }
    if !result.status.blocks() {
        resources.goldens.add(&scenario.name, leavings.goldens);
    }
    let is_kept = match resources.keep {
        Keep::All => true,
        // A transcript is its own evidence.
        Keep::Failures => result.status.blocks() && !scenario.grades_logs(),
        Keep::None => false,
    };
    if is_kept && let Err(cause) = keep_run(run, &mut result, &leavings.stderr).await {
        let why = format!("the run could not be kept: {cause}");
        conclude::add_error(&mut result, Failure::error(&scenario.place, why));
    }
    result
}

#[derive(Debug, thiserror::Error)]
enum KeepError {
    #[error(transparent)]
    Files(#[from] std::io::Error),
    #[error(transparent)]
    Ledger(#[from] WorldError),
    /// A runaway tool may still be holding the ledger.
    #[error(transparent)]
    Stuck(#[from] Stopped),
}

/// Leaves `result` and the ledger in the run's folder, and notes in `result` where that is.
async fn keep_run(run: &Run<'_>, result: &mut RunResult, stderr: &str) -> Result<(), KeepError> {
    let Some(dir) = run.world.keep_folder()? else {
        return Ok(());
    };
    result.kept = Some(dir.clone());
    KeptRun::write(
        &dir,
        &run.case.scenario,
        result,
        run.models.recording.replies(),
    )?;
    if !stderr.trim().is_empty() {
        std::fs::write(dir.join(STDERR_FILE), stderr)?;
    }
    Deadline::after(SALVAGE_TIME)
        .guard(run.world.keep_ledger())
        .await??;
    Ok(())
}
