//! A clean run, and then one for every point at which it could die.

use std::collections::VecDeque;
use std::sync::Arc;

use dryturn_agent::Effect;
use dryturn_text::counted;

use super::{Crash, Doom, Reaper};
use crate::case::Case;
use crate::run::{Twist, once};
use crate::services::Services;
use crate::{CrashInfo, Failure, RunResult, Status};

/// How many points into a recovery a second crash may come. These cover taking the turn over,
/// parking in doubt, settling it, and running the call again.
const RECOVERY_POINTS: usize = 8;

const OUTSIDE_ADVICE: &str = "Send each call with an Idempotency-Key that a restart does not change, such as the model's id for the call. Declare a tool that is harmless to repeat `idempotent`.";

/// The runs of the scenario's iteration `number`, with the crashes that it asks for.
pub(crate) async fn sweep(
    case: &Case,
    crash: &Crash,
    number: u32,
    services: &Services,
) -> Vec<RunResult> {
    let place = &case.scenario.place;
    if let Some(tool) = crash.tool() {
        let reaper = Reaper::new(Doom::Effect {
            tool: tool.to_owned(),
            acted: matches!(crash, Crash::AfterEffect(_)),
        });
        let review = |run: &mut RunResult| match reaper.log().deaths.first() {
            Some(death) => run.crash_point = Some(death.words.clone()),
            None => crate::conclude::add(
                run,
                Failure::miss(place, format!("a crash in {tool}"), "it never ran"),
            ),
        };
        return vec![
            once(
                case,
                number,
                Twist::Crash {
                    reaper: reaper.clone(),
                    clean: None,
                    review: &review,
                },
                services,
            )
            .await,
        ];
    }

    let watcher = Reaper::new(Doom::Points(Vec::new()));
    let mut clean = once(
        case,
        number,
        Twist::Crash {
            reaper: watcher.clone(),
            clean: None,
            review: &|_| {},
        },
        services,
    )
    .await;
    let points = watcher.log().points;
    if points == 0 && !clean.status.blocks() {
        crate::conclude::add(
            &mut clean,
            Failure::error(
                place,
                "there is no point to crash at: the agent uses neither the run's ledger nor its endpoints",
            ),
        );
    }
    let mut pending: VecDeque<Vec<usize>> = match crash {
        _ if number > 1 => return vec![clean],
        _ if clean.status.blocks() => {
            // No other run is swept, so a rate must not forgive this one.
            clean
                .failures
                .iter_mut()
                .for_each(|failure| failure.always = true);
            return vec![clean];
        }
        Crash::Points(chosen) => [chosen.clone()].into(),
        _ => (1..=points).map(|point| vec![point]).collect(),
    };
    let mut runs = Vec::with_capacity(pending.len() + 1);
    while let Some(points) = pending.pop_front() {
        let reaper = Reaper::new(Doom::Points(points.clone()));
        let review = |run: &mut RunResult| review(run, case, &points, &reaper, &watcher);
        let mut run = once(
            case,
            number,
            Twist::Crash {
                reaper: reaper.clone(),
                clean: Some(&clean),
                review: &review,
            },
            services,
        )
        .await;
        if let (Crash::SweepTwice, &[first], false) = (crash, &points[..], run.status.blocks()) {
            let last = reaper.log().points.min(first + RECOVERY_POINTS);
            (first + 1..=last)
                .rev()
                .for_each(|second| pending.push_front(vec![first, second]));
        }
        if run.status == Status::Passed {
            // The clean run has all of this already, and a long sweep would have it thousands of times.
            run.record.turns = Vec::new();
            run.record
                .trajectory
                .calls
                .iter_mut()
                .for_each(|call| call.result = None);
        }
        runs.push(run);
        tokio::task::yield_now().await;
    }
    runs.insert(0, clean);
    runs
}

fn times(count: usize) -> String {
    match count {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => counted(count, "time"),
    }
}

/// Holds a crashed run against the clean one, and says where it died.
fn review(
    run: &mut RunResult,
    case: &Case,
    points: &[usize],
    reaper: &Arc<Reaper>,
    clean: &Arc<Reaper>,
) {
    let (log, clean, place) = (reaper.log(), clean.log(), &case.scenario.place);
    if log.deaths.len() < points.len() {
        crate::conclude::add(
            run,
            Failure::error(
                place,
                format!(
                    "the run has only {}, so it did not crash as planned",
                    counted(log.points, "point")
                ),
            ),
        );
    }
    for (tool, &acts) in &log.acts {
        let usual = clean.acts.get(tool).copied().unwrap_or(0);
        if acts > usual
            && !case
                .setup
                .agent
                .find_tool(tool)
                .is_ok_and(|tool| tool.policy().effect == Effect::Idempotent)
        {
            crate::conclude::add(
                run,
                Failure::miss(
                    place,
                    format!("{tool} to run {}, as in the clean run", times(usual)),
                    format!("it ran {}", times(acts)),
                ),
            );
        }
    }
    run.crash_point = Some(
        log.deaths
            .iter()
            .map(|death| death.words.as_str())
            .collect::<Vec<_>>()
            .join("; then again "),
    );
    let culprit = log
        .deaths
        .iter()
        .find(|death| death.open_call.as_ref().is_some_and(|call| call.acted))
        .or(log.deaths.first());
    run.sweep = Some(CrashInfo::new(
        points.to_vec(),
        culprit
            .filter(|_| run.status == Status::Failed)
            .map(|death| {
                if case.outside().is_some() {
                    OUTSIDE_ADVICE.to_owned()
                } else {
                    death.advice()
                }
            }),
    ));
    // Nobody was paid for these.
    (run.judge_usage, run.record.trajectory.usage) = (None, None);
}
