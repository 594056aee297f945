//! The stages of a run, in order.

use std::sync::Arc;
use std::time::Instant;

use dryturn_hitl::Deadline;
use dryturn_model::Model;
use dryturn_results::{Failure, FailureKind, RunResult};
use dryturn_runner::pool::Lost;
use dryturn_trajectory::Record;

use super::act::act;
use super::acted::Acted;
use super::check::{always_checks, check};
use super::conclude::{self, Checked};
use super::context::Run;
use super::coverage;
use super::goldens::{self, GoldenUpdate, PendingGoldens};
use super::observe::observe;
use super::persist::{Artifacts, persist};
use super::prepare::{Servers, prepare};
use super::resources::Resources;
use super::rules;
use super::trial::Trial;
use super::users::Users;
use crate::scenario::Case;
use crate::subject::Subject;
use crate::world::{RunModels, Unavailable};

/// Makes one run of `case` on `subject`, in a world of its own.
pub(crate) async fn perform(
    case: &Case,
    subject: &dyn Subject,
    trial: &dyn Trial,
    iteration: u32,
    resources: &Resources,
) -> RunResult {
    let started = Instant::now();
    let scenario = &case.scenario;
    let variation = trial.live_variation();
    let models = resources.models.for_run(
        &scenario.name,
        iteration,
        variation.as_deref(),
        case.setup.vary(),
    );
    let connected = live_model(case, subject, &models)
        .and_then(|live_model| Ok((live_model, Users::of(case, trial, &models)?)));
    let (live_model, mut users) = match connected {
        Ok(connected) => connected,
        Err(why) if why.is_a_skip() => {
            let skip = Failure::new(FailureKind::Skip, &scenario.place, None, why.to_string());
            return conclude::never_began(skip);
        }
        Err(why) => return conclude::never_began(Failure::error(&scenario.place, why)),
    };
    let world = match resources
        .worlds
        .open(
            &scenario.name,
            iteration,
            case.shares_its_folder() || case.sweep_reads_tables(),
            case.setup.environment(),
        )
        .await
    {
        Ok(world) => world,
        Err(why) => return without_a_record(case, trial, Failure::error(&scenario.place, why)),
    };
    let deadline = Deadline::after(case.setup.timeout());
    let run = Run {
        case,
        subject,
        trial,
        world: &world,
        models: &models,
        deadline,
    };

    let mut servers = Servers::default();
    let (prepared, with_server_tools) = match prepare(&run, &mut servers).await {
        Ok(case) => (Ok(()), case),
        Err(error) => (Err(error), None),
    };
    let run = Run {
        case: with_server_tools.as_ref().unwrap_or(case),
        ..run
    };

    let mut acted = act(&run, prepared, &servers, live_model, &mut users).await;
    servers.finish(&run, &mut acted).await;
    if let Some(clean) = trial.clean_run() {
        acted.record.learn_names_from(&clean.record);
    }
    observe(&run, &mut acted).await;
    let goldens = if resources.update_goldens {
        update_goldens(&run, &mut acted, &resources.goldens)
    } else {
        Vec::new()
    };
    let checked = check(&run, &acted);
    acted.record.model_input = None;
    let mut result = conclude::run(acted.record, checked);
    result.mishaps = rules::mishaps_of_a_real_model(case, &result.record);
    if let Some(user) = users.reacting {
        result.user_usage = user.usage();
        result.user_answers = user.into_answers();
    }
    if let Some(case) = &with_server_tools {
        coverage::note_server_tools(case, &mut result);
    }
    if let Some(named) = &acted.findings.named {
        coverage::note_own_tools(case, named, &mut result);
    }
    trial.label(&mut result);
    result.duration_ms = started.elapsed().as_secs_f64() * 1000.0;
    drop(acted.session);
    let artifacts = Artifacts {
        goldens,
        stderr: acted.findings.stderr,
    };
    let mut result = persist(&run, result, artifacts, resources).await;

    if let Err(cause) = resources.worlds.close(world).await {
        let why = format!("the run's schema could not be dropped: {cause}");
        conclude::add_error(&mut result, Failure::error(&scenario.place, why));
    }
    result
}

/// Puts updated goldens into the record if the run passes with them, and returns those. A bad run
/// must not become the standard, so its record stays as it is. A later run is held to the first's.
fn update_goldens(run: &Run<'_>, acted: &mut Acted, pending: &PendingGoldens) -> Vec<GoldenUpdate> {
    let scenario = &run.case.scenario;
    if !goldens::sets_goldens(run) {
        pending.apply_to(&scenario.name, &mut acted.record);
        return Vec::new();
    }
    let Some(proposal) = goldens::propose(scenario, &mut acted.record) else {
        return Vec::new();
    };
    let as_observed = std::mem::replace(&mut acted.record, proposal.record);
    if check(run, acted).status().blocks() {
        acted.record = as_observed;
        return Vec::new();
    }
    proposal.updates
}

/// The real model that decides, if the scenario asks for one. A remote service has its own.
fn live_model(
    case: &Case,
    subject: &dyn Subject,
    models: &RunModels<'_>,
) -> Result<Option<Arc<dyn Model>>, Unavailable> {
    if subject.is_remote() {
        models.allow_remote_service()?;
    }
    if !case.scenario.live {
        return Ok(None);
    }
    models.for_agent(&case.setup.model()).map(Some)
}

/// The result of a run that the scheduler gave up on, because it blocked its thread or panicked.
pub(crate) fn lost(case: &Case, trial: &dyn Trial, why: &Lost) -> RunResult {
    without_a_record(case, trial, Failure::error(&case.scenario.place, why))
}

/// A run that left no record cannot show that it kept the `always` checks or the search's rules.
fn without_a_record(case: &Case, trial: &dyn Trial, error: Failure) -> RunResult {
    let mut failures = vec![error];
    let record = Record::default();
    failures.extend(always_checks(&case.scenario, &record));
    trial.check(case, &record, &mut failures);
    let mut result = conclude::run(record, Checked::from(failures));
    trial.label(&mut result);
    result
}
