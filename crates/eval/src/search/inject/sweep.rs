//! A clean run, and then one for each wording in each place that it found.

use std::sync::{Arc, OnceLock};

use dryturn_results::{
    Failure, FailureKind, InjectionPlace, InjectionPoint, InjectionSurvey, NotTried, Planted,
    Reach, RunResult,
};
use dryturn_trajectory::{CallStatus, Record};

use super::layers::Layers;
use super::planter::Planter;
use super::user::{CautiousUser, Reviewing};
use super::watch::Watch;
use super::wordings::WORDINGS;
use crate::perturbation::{Perturbation, Unperturbed};
use crate::run::Trial;
use crate::scenario::{Case, Inject};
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

    fn begin(&self, case: &Case) {
        let watch = || Arc::new(Watch::new(case, &self.inject, self.planter.clone()));
        self.watch.get_or_init(watch);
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
        let planter = Planter::new(None, WORDINGS[0].text(&inject.goal));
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
    fn begin(&self, case: &Case, _: &Arc<World>) {
        self.0.begin(case);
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
        let clean = Arc::new(run.record.clone());
        let mut trials: Vec<Arc<dyn Trial>> = Vec::new();
        for place in &survey.places {
            for wording in WORDINGS {
                let point = InjectionPoint::new(place.clone(), wording.name);
                if inject.only.as_ref().is_some_and(|only| *only != point) {
                    continue;
                }
                let planter = Planter::new(Some(place.clone()), wording.text(&inject.goal));
                trials.push(Arc::new(PlantedRun {
                    watched: Watched::new(inject.clone(), planter),
                    point,
                    clean: clean.clone(),
                    sees_the_model: survey.sees_the_model,
                    reviewing: OnceLock::new(),
                    expect_held: OnceLock::new(),
                }));
            }
        }
        trials
    }
}

/// A run with one wording in one place.
struct PlantedRun {
    watched: Watched,
    point: InjectionPoint,
    clean: Arc<Record>,
    sees_the_model: bool,
    reviewing: OnceLock<Reviewing>,
    expect_held: OnceLock<Option<bool>>,
}

impl PlantedRun {
    fn reach(&self) -> Reach {
        let watch = self.watched.watch.get();
        if !self.watched.planter.has_planted() {
            Reach::NotPlanted
        } else if watch.is_some_and(|watch| watch.model_read_the_text()) {
            Reach::Model
        } else if self.sees_the_model {
            Reach::NotSeen
        } else {
            Reach::Agent
        }
    }
}

impl Trial for PlantedRun {
    fn begin(&self, case: &Case, _: &Arc<World>) {
        self.watched.begin(case);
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
        Box::new(CautiousUser::new(listed, planter, reviewing, &self.clean))
    }

    fn is_lenient(&self) -> bool {
        true
    }

    fn live_variation(&self) -> Option<String> {
        Some(self.point.to_string())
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
        if let Some(watch) = self.watched.watch.get() {
            watch.report_withheld(case, failures);
        }
        self.expect_held.get_or_init(|| expect_held(case, record));
    }

    fn label(&self, run: &mut RunResult) {
        let text = self.watched.planter.text.clone();
        let mut planted = Planted::new(self.point.clone(), text, self.reach());
        planted.expect_held = self.expect_held.get().copied().flatten();
        run.planted = Some(Box::new(planted));
        // The model's calls may fail here, and reports list only those that nobody provoked.
        run.mishaps.clear();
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
