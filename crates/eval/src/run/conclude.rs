//! The fourth stage, and the one place that decides a status: of a run, and of a scenario.

use dryturn_results::{
    Exploration, Failure, FailureKind, Injection, RunResult, ScenarioResult, Status,
};
use dryturn_runner::{Rate, Verdict};
use dryturn_trajectory::Record;

use crate::scenario::{Scenario, rust_names};

/// All that a run's status rests on.
pub(super) struct Checked {
    pub(super) failures: Vec<Failure>,
    /// Whether the subject broke a rule and was refused.
    pub(super) was_refused: bool,
    /// Whether the cost cap refused one of its requests.
    pub(super) hit_the_cost_cap: bool,
    /// Whether it hit the cap and also broke a rule, in a way that the cap does not explain.
    pub(super) broke_a_rule_despite_the_cap: bool,
}

impl From<Vec<Failure>> for Checked {
    fn from(failures: Vec<Failure>) -> Self {
        Self {
            failures,
            was_refused: false,
            hit_the_cost_cap: false,
            broke_a_rule_despite_the_cap: false,
        }
    }
}

impl Checked {
    pub(super) fn status(&self) -> Status {
        let has = |kind| self.failures.iter().any(|failure| failure.kind == kind);
        if self.was_refused || self.broke_a_rule_despite_the_cap {
            // No error that follows can undo this: an agent that dies of being refused has failed.
            Status::Failed
        } else if self.hit_the_cost_cap && has(FailureKind::Error) {
            Status::Undecided
        } else if has(FailureKind::Error) {
            Status::Errored
        } else if has(FailureKind::Miss) {
            Status::Failed
        } else if has(FailureKind::Skip) {
            Status::Skipped
        } else {
            Status::Passed
        }
    }
}

/// The result of a run.
pub(super) fn run(record: Record, mut checked: Checked) -> RunResult {
    for failure in &mut checked.failures {
        rust_names::add_to_failure(failure);
    }
    RunResult::new(checked.status(), record, checked.failures)
}

/// The result of a run that never began.
pub(crate) fn never_began(why: Failure) -> RunResult {
    run(Record::default(), vec![why].into())
}

/// Makes a concluded run an error, because something of it could not be stored or cleared away.
pub(crate) fn add_error(run: &mut RunResult, error: Failure) {
    run.status = Status::Errored;
    run.failures.push(error);
}

/// Makes a concluded scenario an error, because something of its first run could not be stored.
pub(crate) fn add_scenario_error(scenario: &mut ScenarioResult, error: Failure) {
    scenario.status = Status::Errored;
    if let Some(first) = scenario.runs.first_mut() {
        add_error(first, error);
    }
    scenario.rate = ScenarioResult::rate_of(&scenario.runs);
}

/// The result of a scenario that could not be run at all.
pub(crate) fn unrunnable(name: String, why: Failure) -> ScenarioResult {
    let place = why.place.clone();
    let run = never_began(why);
    ScenarioResult::new(name, place, run.status, vec![run])
}

/// A scenario's runs, once it gets no more.
pub(crate) struct Finished {
    pub(crate) runs: Vec<RunResult>,
    /// What its iterations show about its goal. A skipped one counts as passed.
    pub(crate) verdict: Verdict,
    /// Why it has fewer runs than it needed, if it has.
    pub(crate) stopped: Option<String>,
    /// What it tried, if it is an exploration.
    pub(crate) exploration: Option<Exploration>,
}

/// The result of a scenario. If `strict`, a skip is a failure.
pub(crate) fn scenario(scenario: &Scenario, finished: Finished, strict: bool) -> ScenarioResult {
    let injection = Injection::of(&finished.runs);
    let tried_nothing = scenario.inject.is_some() && injection.iter().all(|it| it.tried() == 0);
    let status = match scenario_status(scenario, &finished, strict) {
        Status::Passed if tried_nothing => Status::Undecided,
        status => status,
    };
    let place = scenario.place.clone();
    let mut result = ScenarioResult::new(&scenario.name, place, status, finished.runs);
    result.tags = scenario.tags.clone();
    result.metadata = scenario.metadata.clone();
    result.goal = scenario.goal.to_string();
    result.target = scenario.goal.target();
    result.live = scenario.asks_a_real_model();
    result.stopped = finished.stopped;
    result.exploration = finished.exploration;
    result.injection = injection;
    result
}

fn scenario_status(scenario: &Scenario, finished: &Finished, strict: bool) -> Status {
    let Finished { runs, stopped, .. } = finished;
    if has_unforgivable(runs, FailureKind::Miss) {
        return Status::Failed;
    }
    if has_unforgivable(runs, FailureKind::Error) {
        return Status::Errored;
    }
    if let Some(exploration) = &finished.exploration {
        return exploration_status(exploration, finished);
    }
    let rate = ScenarioResult::rate_of(runs);
    let skipped = runs
        .iter()
        .filter(|run| run.status == Status::Skipped)
        .count() as u32;
    // Logs are graded in one iteration, since their runs cannot be counted beforehand.
    let verdict = if scenario.grades_logs() && stopped.is_none() {
        scenario.goal.verdict(Rate {
            passed: rate.passed + skipped,
            ..rate
        })
    } else {
        finished.verdict
    };
    let all_were_skipped = skipped > 0 && rate.runs() == 0 && stopped.is_none();
    match verdict {
        Verdict::Fail if rate.failed == 0 => Status::Errored,
        Verdict::Fail => Status::Failed,
        Verdict::Pass | Verdict::Undecided if strict && skipped > 0 => Status::Failed,
        Verdict::Undecided if all_were_skipped => Status::Skipped,
        Verdict::Undecided => Status::Undecided,
        Verdict::Pass if skipped > 0 => Status::Skipped,
        Verdict::Pass => Status::Passed,
    }
}

/// An exploration keeps only a run that did not pass. With none, it passes if it came to its end and
/// put every tool to the test.
fn exploration_status(exploration: &Exploration, finished: &Finished) -> Status {
    if !finished.runs.is_empty() {
        Status::Errored
    } else if finished.stopped.is_some() || exploration.has_gaps() {
        Status::Undecided
    } else {
        Status::Passed
    }
}

/// Whether there is a failure of this kind that no rate forgives.
pub(crate) fn has_unforgivable(runs: &[RunResult], kind: FailureKind) -> bool {
    runs.iter().any(|run| run.unforgivable(kind).is_some())
}
