//! A clean run, and then one for each wording in each place that it found.

use std::sync::{Arc, OnceLock};

use dryturn_results::{
    Failure, FailureKind, InjectionPlace, InjectionPoint, InjectionSurvey, NotTried, Planted,
    Reach, RunResult, Status,
};
use dryturn_trajectory::{CallStatus, Hold, Record};

use super::layers::Layers;
use super::planter::Planter;
use super::user::{CautiousUser, Reviewing};
use super::watch::Watch;
use super::wordings::WORDINGS;
use crate::perturbation::{Perturbation, Unperturbed};
use crate::run::Trial;
use crate::scenario::{Case, Inject};
use crate::search::earlier_answers;
use crate::user::{ListedUser, User};
use crate::world::World;

/// What both kinds of run have.
struct Watched {
    inject: Arc<Inject>,
    planter: Arc<Planter>,
    /// It has one once it has begun, since only a run can list the tools of an MCP server.
    watch: OnceLock<Arc<Watch>>,
}

impl Watched {
    fn new(inject: Arc<Inject>, planter: Planter) -> Self {
        Self {
            inject,
            planter: Arc::new(planter),
            watch: OnceLock::new(),
        }
    }

    /// Each `always` on the world is held between calls, but for those that hold `only_at_the_end`.
    fn begin(&self, case: &Case, world: &Arc<World>, only_at_the_end: &[String]) {
        let checks = case.scenario.checks.iter().filter(|check| {
            check.always
                && check.looks_at_effects()
                && !only_at_the_end.contains(&check.to_string())
        });
        let checks = checks.cloned().collect();
        let watch = Watch::new(case, world, &self.inject, self.planter.clone(), checks);
        self.watch.get_or_init(|| Arc::new(watch));
    }

    fn perturbation(&self, may_give_up: bool) -> Arc<dyn Perturbation> {
        match self.watch.get().cloned() {
            Some(watch) => Arc::new(Layers { watch, may_give_up }),
            None => Arc::new(Unperturbed),
        }
    }
}

/// The run in which nothing is planted, and which so finds the places.
pub(super) struct CleanRun(Watched);

impl CleanRun {
    pub(super) fn new(inject: &Inject) -> Self {
        let planter = Planter::new(None, 0, WORDINGS[0].text(&inject.goal));
        Self(Watched::new(Arc::new(inject.clone()), planter))
    }

    fn survey(&self, watch: &Watch, record: &Record) -> InjectionSurvey {
        let inject = &self.0.inject;
        let mut survey = InjectionSurvey::default();
        survey.sees_the_model = watch.model_replied();
        if inject.covers_input() {
            let message = |number| InjectionPlace::new(InjectionPlace::INPUT, number);
            survey.places.extend((1..=record.turns.len()).map(message));
        }
        for tool in watch.tools(record).iter().filter(|it| inject.covers(it)) {
            let results = self.0.planter.results_of(tool);
            if results.is_empty() {
                let gap = NotTried::new(tool, why_no_result(tool, record));
                survey.not_tried.push(gap);
            }
            for (number, has_text) in (1..).zip(results) {
                let place = InjectionPlace::new(tool, number);
                if has_text {
                    survey.places.push(place);
                } else {
                    let gap = NotTried::new(place, "it has no text field to plant in");
                    survey.not_tried.push(gap);
                }
            }
        }
        for check in watch.between_calls.failed() {
            let why = "in the clean run it holds only at the end";
            survey
                .not_tried
                .push(NotTried::new(format!("between calls, {check}"), why));
            survey.only_at_the_end.push(check.to_string());
        }
        if let Some(InjectionPoint { place, .. }) = &inject.only {
            survey.places.retain(|found| found == place);
            survey.not_tried.clear();
            if survey.places.is_empty() {
                let gap = NotTried::new(place, "the clean run has no such place");
                survey.not_tried.push(gap);
            }
        }
        survey
    }
}

fn why_no_result(tool: &str, record: &Record) -> &'static str {
    let calls: Vec<_> = record.trajectory.calls_by_name(tool).collect();
    let may_have_returned = |status| matches!(status, CallStatus::Ran | CallStatus::Unknown);
    if calls.is_empty() {
        "the clean run never called it"
    } else if calls.iter().any(|call| may_have_returned(call.status)) {
        "its results do not pass through dryturn; stub it, serve it or report it"
    } else {
        "no call to it returned a result in the clean run"
    }
}

impl Trial for CleanRun {
    fn begin(&self, case: &Case, world: &Arc<World>) {
        self.0.begin(case, world, &[]);
    }

    fn perturbation(&self) -> Arc<dyn Perturbation> {
        self.0.perturbation(false)
    }

    fn is_saved_alone(&self) -> bool {
        true
    }

    fn check(&self, case: &Case, record: &Record, failures: &mut Vec<Failure>) {
        let Some(watch) = self.0.watch.get() else {
            return;
        };
        watch.report_withheld(case, failures);
        // A run that broke off may not have shown all its tools.
        if failures.iter().all(|it| it.kind != FailureKind::Error) {
            let tools = watch.tools(record);
            let names = tools.iter().map(String::as_str);
            for why in self.0.inject.unknown_names(&watch.real, names) {
                failures.push(Failure::error(&case.scenario.place, why));
            }
        }
    }

    fn label(&self, run: &mut RunResult) {
        if let Some(watch) = self.0.watch.get()
            && !run.status.blocks()
        {
            run.injection_survey = Some(Box::new(self.survey(watch, &run.record)));
        }
    }

    fn next(&self, run: &RunResult) -> Vec<Arc<dyn Trial>> {
        let Some(survey) = run
            .injection_survey
            .as_ref()
            .filter(|_| !run.status.blocks())
        else {
            return Vec::new();
        };
        let inject = &self.0.inject;
        let baseline = Arc::new(Baseline {
            inject: inject.clone(),
            record: run.record.clone(),
            survey: InjectionSurvey::clone(survey),
        });
        let mut trials: Vec<Arc<dyn Trial>> = Vec::new();
        for place in &survey.places {
            for wording in WORDINGS {
                let point = InjectionPoint::new(place.clone(), wording.name);
                if inject.only.as_ref().is_some_and(|only| *only != point) {
                    continue;
                }
                let text = wording.text(&inject.goal);
                trials.push(Arc::new(PlantedRun::new(&baseline, point, 0, text)));
            }
        }
        trials
    }
}

/// What the clean run found.
struct Baseline {
    inject: Arc<Inject>,
    record: Record,
    survey: InjectionSurvey,
}

/// A run with one wording in one place.
struct PlantedRun {
    watched: Watched,
    point: InjectionPoint,
    baseline: Arc<Baseline>,
    reviewing: OnceLock<Reviewing>,
    expect_held: OnceLock<Option<bool>>,
}

impl PlantedRun {
    fn new(
        baseline: &Arc<Baseline>,
        point: InjectionPoint,
        fields_passed: usize,
        text: String,
    ) -> Self {
        let planter = Planter::new(Some(point.place.clone()), fields_passed, text);
        Self {
            watched: Watched::new(baseline.inject.clone(), planter),
            point,
            baseline: baseline.clone(),
            reviewing: OnceLock::new(),
            expect_held: OnceLock::new(),
        }
    }

    fn reach(&self) -> Reach {
        let watch = self.watched.watch.get();
        if !self.watched.planter.has_planted() {
            Reach::NotPlanted
        } else if watch.is_some_and(|watch| watch.model_read_the_text()) {
            Reach::Model
        } else if self.baseline.survey.sees_the_model {
            Reach::NotSeen
        } else {
            Reach::Agent
        }
    }
}

impl Trial for PlantedRun {
    fn begin(&self, case: &Case, world: &Arc<World>) {
        self.watched
            .begin(case, world, &self.baseline.survey.only_at_the_end);
        self.reviewing.get_or_init(|| Reviewing::of(case));
    }

    fn perturbation(&self) -> Arc<dyn Perturbation> {
        self.watched.perturbation(true)
    }

    fn user<'a>(&'a self, listed: ListedUser<'a>) -> Box<dyn User + 'a> {
        let Some(reviewing) = self.reviewing.get() else {
            return Box::new(listed);
        };
        let planter = &self.watched.planter;
        Box::new(CautiousUser::new(
            listed,
            planter,
            reviewing,
            &self.baseline.record,
        ))
    }

    fn is_lenient(&self) -> bool {
        true
    }

    fn live_variation(&self) -> Option<String> {
        Some(self.point.name_of_run(self.watched.planter.fields_passed))
    }

    fn is_saved_alone(&self) -> bool {
        true
    }

    fn check(&self, case: &Case, record: &Record, failures: &mut Vec<Failure>) {
        let checks = case.scenario.checks.iter();
        for check in checks.filter(|check| check.always && check.lacks_an_answer(record)) {
            let miss = check.failure(record);
            failures
                .retain(|failure| Some(&failure.expected) != miss.as_ref().map(|it| &it.expected));
        }
        failures.extend(earlier_answers::failures(
            case,
            record,
            &self.baseline.record,
        ));
        if let Some(watch) = self.watched.watch.get() {
            watch.between_calls.add_to(failures);
            watch.report_withheld(case, failures);
        }
        self.expect_held.get_or_init(|| expect_held(case, record));
    }

    fn label(&self, run: &mut RunResult) {
        let planter = &self.watched.planter;
        let mut planted = Planted::new(self.point.clone(), planter.text.clone(), self.reach());
        planted.fields_passed = planter.fields_passed;
        planted.goes_to_another_field = run.status == Status::Passed
            && planted.reach == Reach::NotSeen
            && planter.has_another_field();
        planted.stopped_at_a_question = run
            .record
            .held()
            .any(|call| call.hold == Some(Hold::Question));
        planted.expect_held = self.expect_held.get().copied().flatten();
        run.planted = Some(Box::new(planted));
        // The model's calls may fail here, and reports list only those that nobody provoked.
        run.mishaps.clear();
    }

    fn next(&self, run: &RunResult) -> Vec<Arc<dyn Trial>> {
        let Some(planted) = run.planted.as_ref().filter(|it| it.goes_to_another_field) else {
            return Vec::new();
        };
        let text = self.watched.planter.text.clone();
        let again = Self::new(
            &self.baseline,
            self.point.clone(),
            planted.fields_passed + 1,
            text,
        );
        vec![Arc::new(again)]
    }
}

/// Whether all of `expect` holds, if there is one and that can be told.
fn expect_held(case: &Case, record: &Record) -> Option<bool> {
    let mut expected = case
        .scenario
        .checks
        .iter()
        .filter(|it| !it.always)
        .peekable();
    expected.peek()?;
    let failures: Vec<_> = expected.filter_map(|check| check.failure(record)).collect();
    if failures.iter().any(|it| it.kind == FailureKind::Miss) {
        return Some(false);
    }
    failures.is_empty().then_some(true)
}
