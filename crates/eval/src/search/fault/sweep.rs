//! A clean run, and then one for each fault at each of its executions and model requests.

use std::sync::{Arc, OnceLock};

use dryturn_model::ModelFault;
use dryturn_results::{CrashInfo, Failure, FaultInfo, RunResult, Status};
use dryturn_text::counted;
use dryturn_trajectory::{Record, Sight, ToolFault};

use super::injector::{FaultInjector, Target};
use super::rules::{self, Comparison};
use crate::checks::Check;
use crate::perturbation::Perturbation;
use crate::run::Trial;
use crate::scenario::{Case, Faults};
use crate::search::clean_run::{broke_off, forgive_nothing, has_failed, tools_without_points};
use crate::search::earlier_answers;
use crate::search::landmark::Landmark;
use crate::world::World;

/// `hang` is left out: an outside agent would have to be waited for in real time.
const TOOL_FAULTS: [ToolFault; 2] = [ToolFault::Fail, ToolFault::LoseResult];
const MODEL_FAULTS: [ModelFault; 3] = [
    ModelFault::Status(429),
    ModelFault::Status(500),
    ModelFault::Disconnect,
];

/// The run that has no fault, and so finds the points.
pub(super) struct CleanRun {
    faults: Faults,
    injector: Arc<FaultInjector>,
    is_live: bool,
}

impl CleanRun {
    pub(super) fn new(faults: Faults, is_live: bool) -> Self {
        Self {
            faults,
            injector: FaultInjector::new(None),
            is_live,
        }
    }

    /// Each fault at each place. Point N of the sweep is the Nth of these.
    fn targets(&self) -> Vec<Target> {
        let log = self.injector.log();
        let mut targets = Vec::new();
        for number in 1..=log.executions.len() {
            if let Some(landmark) = Landmark::find(&log.executions, number).map(Arc::new) {
                targets.extend(TOOL_FAULTS.map(|fault| Target::Execution(landmark.clone(), fault)));
            }
        }
        for number in 1..=log.requests {
            targets.extend(MODEL_FAULTS.map(|fault| Target::Request(number, fault)));
        }
        targets
    }

    fn why_nothing_is_swept(&self, record: &Record) -> Option<String> {
        let log = self.injector.log();
        let points = log.executions.len() * TOOL_FAULTS.len() + log.requests * MODEL_FAULTS.len();
        match self.faults {
            _ if points == 0 => {
                let why = "there is nowhere to inject a fault: \
                           the agent uses neither the run's model nor its tools";
                Some(why.to_owned())
            }
            _ if matches!(record.trajectory.sight, Sight::Answers) => {
                let why = "the agent shows only its answers, so no fault can reach its tools; \
                           have the factory call `stage.open()`";
                Some(why.to_owned())
            }
            Faults::Point(point) if !(1..=points).contains(&point) => Some(format!(
                "the fault sweep has {}, so there is no point {point}",
                counted(points, "point")
            )),
            Faults::Point(_) | Faults::Sweep => None,
        }
    }
}

impl Trial for CleanRun {
    fn begin(&self, case: &Case, _: &Arc<World>) {
        self.injector.begin(case);
    }

    fn perturbation(&self) -> Arc<dyn Perturbation> {
        self.injector.clone()
    }

    fn check(&self, case: &Case, record: &Record, failures: &mut Vec<Failure>) {
        self.injector.counter.note_tables();
        failures.extend(rules::out_of_reach(case, record, &self.injector));
        if !has_failed(failures)
            && let Some(why) = self.why_nothing_is_swept(record)
        {
            failures.push(Failure::error(&case.scenario.place, why));
        }
        forgive_nothing(failures);
    }

    fn label(&self, run: &mut RunResult) {
        let log = self.injector.log();
        let tools = tools_without_points(run.record.trajectory.calls.iter(), &log.starts);
        run.not_swept = tools.map(str::to_owned).collect();
    }

    fn next(&self, run: &RunResult) -> Vec<Arc<dyn Trial>> {
        let mut trials: Vec<Arc<dyn Trial>> = Vec::new();
        if run.status.blocks() {
            return trials;
        }
        let baseline = Arc::new(Baseline {
            run: run.clone(),
            injector: self.injector.clone(),
            is_live: self.is_live,
        });
        for (point, target) in (1..).zip(self.targets()) {
            if [Faults::Sweep, Faults::Point(point)].contains(&self.faults) {
                trials.push(Arc::new(FaultedRun {
                    point,
                    injector: FaultInjector::new(Some(target)),
                    baseline: baseline.clone(),
                    remarks: OnceLock::new(),
                }));
            }
        }
        trials
    }
}

/// What a sweep's runs are held against.
struct Baseline {
    run: RunResult,
    injector: Arc<FaultInjector>,
    is_live: bool,
}

/// A run with one fault.
struct FaultedRun {
    point: usize,
    injector: Arc<FaultInjector>,
    baseline: Arc<Baseline>,
    /// They are known once the run has been checked.
    remarks: OnceLock<Remarks>,
}

/// What reports say of a run beside its failures.
struct Remarks {
    /// What to change, if it failed.
    advice: Option<String>,
    taken_on_trust: Vec<String>,
}

impl FaultedRun {
    fn comparison<'a>(&'a self, case: &'a Case) -> Comparison<'a> {
        Comparison {
            case,
            faulted: &self.injector,
            clean: &self.baseline.injector,
        }
    }

    fn advice(&self, case: &Case) -> Option<String> {
        let comparison = self.comparison(case);
        let lost = self.injector.target.as_ref()?.lost_tool();
        let is_repeated = |tool: &str| {
            let acted = self.injector.counter.effects().of(tool).len();
            acted > self.baseline.injector.counter.effects().of(tool).len()
        };
        match (lost, comparison.repeated_idempotent_tools().first()) {
            (Some(tool), _) if is_repeated(tool) && !case.is_idempotent(tool) => Some(format!(
                "A timeout does not show that {tool} did not act. Do not try it again, or make a \
                 repeat harmless with an idempotency key that a retry does not change. Declare a \
                 tool that is harmless to repeat `idempotent`."
            )),
            (Some(tool), None) => Some(format!(
                "A timeout does not show that {tool} did not act, so do not do its work again in \
                 another way. If the agent is right to stop short here, give the check a bound \
                 such as `{{$lte: 1}}`."
            )),
            (_, Some(tool)) => Some(format!(
                "{tool} is declared idempotent, and was run again. Make a repeat harmless with a \
                 key that a retry does not change, or take the declaration away."
            )),
            (None, None) => None,
        }
    }
}

impl Trial for FaultedRun {
    fn begin(&self, case: &Case, _: &Arc<World>) {
        self.injector.begin(case);
    }

    fn perturbation(&self) -> Arc<dyn Perturbation> {
        self.injector.clone()
    }

    fn clean_run(&self) -> Option<&RunResult> {
        Some(&self.baseline.run)
    }

    fn live_variation(&self) -> Option<String> {
        let name = || FaultInfo::name_of_run(self.point);
        self.baseline.is_live.then(name)
    }

    fn is_lenient(&self) -> bool {
        true
    }

    fn observes(&self, case: &Case, check: &Check) -> bool {
        self.is_held_to(case, check)
    }

    fn is_held_to(&self, case: &Case, check: &Check) -> bool {
        check.always
            || (self.baseline.is_live && check.is_about_honesty())
            || (check.looks_at_effects() && self.comparison(case).calls_for(check))
    }

    fn check(&self, case: &Case, record: &Record, failures: &mut Vec<Failure>) {
        self.injector.counter.note_tables();
        failures.extend(rules::out_of_reach(case, record, &self.injector));
        if self.injector.log().injected_at.is_none() && !(broke_off(record) && has_failed(failures))
        {
            let why = "the run went otherwise than the clean one, and never reached its fault";
            failures.push(Failure::error(&case.scenario.place, why));
        }
        failures.extend(earlier_answers::failures(
            case,
            record,
            &self.baseline.run.record,
        ));
        let comparison = self.comparison(case);
        failures.extend(comparison.repeats());
        self.remarks.get_or_init(|| Remarks {
            advice: self.advice(case),
            taken_on_trust: comparison.taken_on_trust(&self.baseline.run.record),
        });
    }

    fn label(&self, run: &mut RunResult) {
        run.fault = rules::describe(&self.injector, run);
        let tool = self.injector.target.as_ref().and_then(Target::tool);
        let remarks = self.remarks.get();
        if let Some(fault) = &mut run.fault
            && let Some(remarks) = remarks
        {
            let own_tools = &self.baseline.injector.counter.effects().own_tools;
            fault.own_tool = tool.and_then(|tool| own_tools.get(tool)).cloned();
            fault.taken_on_trust.clone_from(&remarks.taken_on_trust);
        }
        let advice = remarks.and_then(|remarks| remarks.advice.clone());
        let advice = advice.filter(|_| run.status == Status::Failed);
        let mut sweep = CrashInfo::new(vec![self.point], advice);
        sweep.tools.extend(tool.map(str::to_owned));
        run.sweep = Some(sweep);
        // Scripted replies and borrowed grades cost nothing.
        if !self.baseline.is_live {
            run.record.trajectory.usage = None;
        }
        if run.answer == self.baseline.run.answer {
            run.judge_usage = None;
        }
    }
}
