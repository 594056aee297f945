//! A clean run, and then one for every point at which it could die.

use std::sync::Arc;

use dryturn_results::{CrashInfo, Failure, RunResult, Status};
use dryturn_text::counted;
use dryturn_trajectory::Record;

use super::advice::advice;
use super::injector::{CrashInjector, Target};
use super::{effects, reach};
use crate::perturbation::Perturbation;
use crate::run::Trial;
use crate::scenario::Case;
use crate::search::clean_run::{forgive_nothing, has_failed};
use crate::search::earlier_answers;
use crate::search::effects::harmful_repeats;
use crate::search::landmark::Landmark;

/// How many points into a recovery a second crash may come. These cover taking the turn over,
/// parking in doubt, settling it, and running the call again.
const RECOVERY_POINTS: usize = 8;

/// Which points of a clean run are tried.
#[derive(PartialEq, Eq)]
pub(super) enum Points {
    None,
    Each,
    /// Each, and after it each of the first points of its recovery.
    EachAndInRecovery,
    /// These, all in one run.
    Only(Vec<usize>),
}

/// The run that never dies, and so finds the points.
pub(super) struct CleanRun {
    points: Points,
    injector: Arc<CrashInjector>,
}

impl CleanRun {
    pub(super) fn new(points: Points) -> Self {
        Self {
            points,
            injector: CrashInjector::new(Target::Points(Vec::new())),
        }
    }
}

impl Trial for CleanRun {
    fn perturbation(&self) -> Arc<dyn Perturbation> {
        self.injector.clone()
    }

    fn check(&self, case: &Case, record: &Record, failures: &mut Vec<Failure>) {
        self.injector.counter.note_tables();
        failures.extend(reach::out_of_reach(case, record, &self.injector.log()));
        if self.injector.log().points == 0 && !has_failed(failures) {
            let why = "there is no point to crash at: \
                       the agent uses neither the run's ledger nor its endpoints";
            failures.push(Failure::error(&case.scenario.place, why));
        }
        if self.points != Points::None {
            forgive_nothing(failures);
        }
    }

    fn label(&self, run: &mut RunResult) {
        let log = self.injector.log();
        let tools = reach::tools_without_points(&run.record, &log);
        run.not_swept = tools.map(str::to_owned).collect();
    }

    fn next(&self, run: &RunResult) -> Vec<Arc<dyn Trial>> {
        if run.status.blocks() {
            return Vec::new();
        }
        let runs: Vec<Vec<usize>> = match &self.points {
            Points::None => return Vec::new(),
            Points::Only(chosen) => vec![chosen.clone()],
            Points::Each | Points::EachAndInRecovery => (1..=self.injector.log().points)
                .map(|point| vec![point])
                .collect(),
        };
        let baseline = Arc::new(Baseline {
            run: run.clone(),
            injector: self.injector.clone(),
            crashes_recoveries: self.points == Points::EachAndInRecovery,
        });
        runs.into_iter()
            .map(|points| CrashedRun::trial(points, &baseline))
            .collect()
    }
}

/// What a sweep's crashed runs are held against.
struct Baseline {
    run: RunResult,
    injector: Arc<CrashInjector>,
    crashes_recoveries: bool,
}

impl Baseline {
    /// Where a run must die in order to die at these points.
    fn target(&self, points: &[usize]) -> Target {
        if let Some(&number) = points.iter().min()
            && let Some(first) = Landmark::find(&self.injector.log().marks, number)
        {
            let then = points.iter().map(|point| point - number).collect();
            return Target::Landmark { first, then };
        }
        Target::Points(points.to_vec())
    }
}

/// A run that dies at these points.
struct CrashedRun {
    points: Vec<usize>,
    injector: Arc<CrashInjector>,
    baseline: Arc<Baseline>,
}

impl CrashedRun {
    fn trial(points: Vec<usize>, baseline: &Arc<Baseline>) -> Arc<dyn Trial> {
        let injector = CrashInjector::new(baseline.target(&points));
        Arc::new(Self {
            points,
            injector,
            baseline: baseline.clone(),
        })
    }
}

impl Trial for CrashedRun {
    fn perturbation(&self) -> Arc<dyn Perturbation> {
        self.injector.clone()
    }

    fn clean_run(&self) -> Option<&RunResult> {
        Some(&self.baseline.run)
    }

    fn check(&self, case: &Case, record: &Record, failures: &mut Vec<Failure>) {
        self.injector.counter.note_tables();
        let log = self.injector.log();
        failures.extend(reach::out_of_reach(case, record, &log));
        if log.crashes.len() < self.points.len() {
            let points = counted(log.points, "point");
            let why = format!("the run has only {points}, so it did not crash as planned");
            failures.push(Failure::error(&case.scenario.place, why));
        }
        let done = self.injector.counter.effects();
        let clean = self.baseline.injector.counter.effects();
        failures.extend(effects::beyond_the_clean_run(case, &done, &clean));
        failures.extend(effects::lost_at_a_route(case, record, &done, &clean));
        failures.extend(harmful_repeats(case, &done, &clean));
        failures.extend(earlier_answers::failures(
            case,
            record,
            &self.baseline.run.record,
        ));
    }

    fn label(&self, run: &mut RunResult) {
        run.kills = self.injector.kills(&run.record);
        let points: Vec<_> = run.kills.iter().map(|kill| kill.point.as_str()).collect();
        run.crash_point = Some(points.join("; then again "));
        let log = self.injector.log();
        let advice = if run.status == Status::Failed {
            let clean = self.baseline.injector.counter.effects();
            advice(&log, &self.injector.counter.effects(), &clean)
        } else {
            None
        };
        let mut sweep = CrashInfo::new(self.points.clone(), advice);
        let open_calls = log.crashes.iter().filter_map(|it| it.open_call.as_ref());
        sweep.tools = open_calls.map(|call| call.tool.clone()).collect();
        sweep.tools.dedup();
        run.sweep = Some(sweep);
        // Scripted replies and borrowed grades cost nothing.
        run.judge_usage = None;
        run.record.trajectory.usage = None;
    }

    fn next(&self, run: &RunResult) -> Vec<Arc<dyn Trial>> {
        let [first] = self.points[..] else {
            return Vec::new();
        };
        if !self.baseline.crashes_recoveries || run.status.blocks() {
            return Vec::new();
        }
        let log = self.injector.log();
        let last = first + RECOVERY_POINTS.min(log.points - log.points_to_first_crash);
        (first + 1..=last)
            .map(|second| Self::trial(vec![first, second], &self.baseline))
            .collect()
    }
}
