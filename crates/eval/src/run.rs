//! A scenario's runs, each with a world that is made for it and then kept or removed.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use dryturn_model::redact_within;
use dryturn_trajectory::{Record, import_file};

use crate::case::Case;
use crate::crash::Reaper;
use crate::play::Run;
use crate::services::Services;
use crate::tape::Tape;
use crate::world::lock;
use crate::{Failure, FailureKind, RunResult, Status, World};

/// How long to wait for a ledger that a runaway tool may still be holding.
pub(crate) const SALVAGE: Duration = Duration::from_secs(5);

/// Makes the run of this number, or grades all the transcripts.
pub(crate) async fn all(case: &Case, number: u32, services: &Services) -> Vec<RunResult> {
    match &case.scenario.crash {
        _ if let Some(why) = &case.broken => {
            return vec![crate::conclude::broken(&case.scenario.place, why)];
        }
        Some(crash) => return crate::crash::sweep(case, crash, number, services).await,
        None if case.acts() => return vec![once(case, number, Twist::None, services).await],
        None => {}
    }
    let mut runs = Vec::new();
    for file in &case.scenario.transcripts {
        let records = match read(file).await {
            Ok(records) => records,
            Err(why) => {
                runs.push(crate::conclude::broken(&case.scenario.place, why));
                continue;
            }
        };
        let several = records.len() > 1;
        for (number, record) in (1..).zip(records) {
            let source = Some(if several {
                format!("{} (run {number})", file.display())
            } else {
                file.display().to_string()
            });
            let mut run = once(
                case,
                runs.len() as u32 + 1,
                Twist::Transcript(record),
                services,
            )
            .await;
            run.source = source;
            runs.push(run);
        }
    }
    runs
}

async fn read(file: &Path) -> Result<Vec<Record>, String> {
    let file = file.to_owned();
    tokio::task::spawn_blocking(|| import_file(file))
        .await
        .map_err(|cause| cause.to_string())?
        .map_err(|cause| cause.to_string())
}

/// What sets a run apart from a plain one.
pub(crate) enum Twist<'a> {
    None,
    /// No agent runs: this is graded.
    Transcript(Record),
    /// It may be killed. It borrows the `clean` run's grades, and `review` has the last word on it.
    Crash {
        reaper: Arc<Reaper>,
        clean: Option<&'a RunResult>,
        review: &'a (dyn Fn(&mut RunResult) + Sync),
    },
}

pub(crate) async fn once(
    case: &Case,
    iteration: u32,
    twist: Twist<'_>,
    services: &Services,
) -> RunResult {
    let (transcript, reaper, clean, review) = match twist {
        Twist::None => (None, None, None, None),
        Twist::Transcript(record) => (Some(record), None, None, None),
        Twist::Crash {
            reaper,
            clean,
            review,
        } => (None, Some(reaper), clean, Some(review)),
    };
    let (started, place, options) = (Instant::now(), &case.scenario.place, &services.options);
    let tape = Tape::new(options.recordings.as_ref(), &case.scenario.name, iteration);
    let live = match case
        .scenario
        .live
        .then(|| services.model(&case.setup.model, &tape, true))
        .transpose()
    {
        Ok(live) => live,
        Err((kind, why)) => {
            return crate::conclude::run(
                Record::default(),
                vec![Failure::new(kind, place, None, why)],
            );
        }
    };
    let world = match World::new(
        &case.scenario.name,
        iteration,
        case.runs_commands(),
        tape,
        services,
    )
    .await
    {
        Ok(world) => Arc::new(world),
        Err(why) => return crate::conclude::broken(place, why),
    };
    // A transcript is its own evidence.
    let worth_keeping = options.keep_failures && transcript.is_none();
    let run = Run::new(case, services, &world, live, reaper, clean)
        .judged(transcript)
        .await;
    let mut run = redact_within(run).unwrap_or_else(|| {
        crate::conclude::broken(
            place,
            "the run's record held a key that could not be removed",
        )
    });
    settle_tape(&world.tape, case, clean.is_none(), &mut run);
    review.into_iter().for_each(|review| review(&mut run));
    run.duration_ms = started.elapsed().as_secs_f64() * 1000.0;
    if services.budget.as_ref().is_some_and(|budget| {
        run.failures
            .iter()
            .any(|failure| failure.kind == FailureKind::Error && budget.refusal().is_some())
    }) {
        run.status = Status::Undecided;
    }
    if options.keep.is_some() || (worth_keeping && run.status.blocks()) {
        let kept = tokio::time::timeout(SALVAGE, world.keep(&case.scenario, &mut run)).await;
        if let Err(cause) = kept.unwrap_or_else(|late| Err(late.into())) {
            crate::conclude::add(
                &mut run,
                Failure::error(place, format!("the run could not be kept: {cause}")),
            );
        }
    }
    if let Err(cause) = world.home.discard().await {
        crate::conclude::add(
            &mut run,
            Failure::error(
                place,
                format!("the run's schema could not be dropped: {cause}"),
            ),
        );
    }
    let spare = world.close();
    lock(&services.spares).extend(spare);
    run
}

/// Saves a recording, or lets a miss in one fail the scenario whatever its rate.
fn settle_tape(tape: &Tape, case: &Case, saves: bool, run: &mut RunResult) {
    run.replayed = tape.was_replayed();
    let unsaved = saves
        .then(|| tape.save(&case.scenario.name).err())
        .flatten();
    if let Some(why) = tape.miss().or(unsaved) {
        run.failures
            .retain(|failure| !failure.happened.contains(&why));
        crate::conclude::add(run, Failure::error(&case.scenario.place, why).always());
    }
}
