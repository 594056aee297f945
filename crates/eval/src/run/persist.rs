//! The last stage, and a run's one way to a disk: keys are removed, and then files are written.

use std::mem::take;

use dryturn_hitl::{Deadline, PARTIAL_RECORD_TIMEOUT, Stopped};
use dryturn_model::{redact, redact_within};
use dryturn_results::{Failure, RunResult, ScenarioResult};

use super::conclude;
use super::context::Run;
use super::goldens::GoldenUpdate;
use super::kept::KeptRun;
use super::resources::{Keep, Resources};
use super::scrub::scrub;
use crate::world::WorldError;

/// The file in a kept run's folder that holds the end of the agent's stderr.
const STDERR_FILE: &str = "agent.stderr";

/// What a run leaves besides its result.
pub(super) struct Artifacts {
    pub(super) goldens: Vec<GoldenUpdate>,
    pub(super) stderr: String,
}

/// Writes all that is to be kept of a concluded run, and returns its result without any key.
pub(super) async fn persist(
    run: &Run<'_>,
    result: RunResult,
    artifacts: Artifacts,
    resources: &Resources,
) -> RunResult {
    let scenario = &run.case.scenario;
    let is_provisional = run.trial.is_provisional();
    if is_provisional && !result.status.blocks() {
        // It is only counted, and then dropped.
        return result;
    }
    let mut result = redact_within(result).unwrap_or_else(|| {
        let why = "the run's record held a key that could not be removed";
        conclude::never_began(Failure::error(&scenario.place, why).always())
    });
    if is_provisional {
        return result;
    }
    result.replayed = run.models.recording.was_replayed();
    let has_a_recording = run.trial.clean_run().is_none() || run.trial.live_variation().is_some();
    if has_a_recording
        && !scenario.explores()
        && let Err(why) = run.models.recording.save()
    {
        conclude::add_error(&mut result, Failure::error(&scenario.place, why).always());
    }
    if !result.status.blocks() {
        resources.goldens.add(&scenario.name, artifacts.goldens);
    }
    let is_kept = match resources.keep {
        Keep::All => true,
        // A transcript is its own evidence.
        Keep::Failures => result.status.blocks() && !scenario.grades_logs(),
        Keep::None => false,
    };
    if is_kept && let Err(cause) = keep_run(run, &mut result, &artifacts.stderr).await {
        let why = format!("the run could not be kept: {cause}");
        conclude::add_error(&mut result, Failure::error(&scenario.place, why));
    }
    result
}

/// Removes secrets from failures that did not pass through [`persist`], as when a run never began.
pub(crate) fn clear_failures(run: &mut RunResult) {
    for failure in &mut run.failures {
        failure.message = redact(take(&mut failure.message));
        failure.happened = redact(take(&mut failure.happened));
        failure.expected = failure.expected.take().map(redact);
    }
}

/// Removes secrets from all that a scenario's result has besides its runs' records.
pub(crate) fn clear_heading(mut result: ScenarioResult) -> ScenarioResult {
    result.name = redact(result.name);
    result.tags = result.tags.into_iter().map(redact).collect();
    result.metadata = redact_within(result.metadata).unwrap_or_default();
    result.exploration = redact_within(result.exploration).flatten();
    result.stopped = result.stopped.map(redact);
    for run in &mut result.runs {
        clear_failures(run);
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
    if !run.world.reserve_room() {
        return Ok(());
    }
    run.world.stop_background();
    let ledger = Deadline::after(PARTIAL_RECORD_TIMEOUT)
        .guard(run.world.keep_ledger())
        .await;
    // Until it is clean the folder stays scratch, so an error or an interruption removes it.
    let scratch = run.world.dir()?;
    tokio::task::spawn_blocking(move || scrub(&scratch))
        .await
        .map_err(std::io::Error::other)??;
    let dir = run.world.keep_folder()?;
    result.kept = Some(dir.clone());
    KeptRun::write(&dir, run.case, result, run.models.recording.replies())?;
    if !stderr.trim().is_empty() {
        std::fs::write(dir.join(STDERR_FILE), redact(stderr.to_owned()))?;
    }
    Ok(ledger??)
}
