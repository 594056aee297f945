//! Crashes for another search, which holds each of its conversations once clean and once killed.

use std::collections::BTreeMap;
use std::sync::Arc;

use dryturn_results::{Failure, RunResult};
use dryturn_trajectory::Record;

use super::injector::{CrashInjector, Target};
use super::{effects, reach};
use crate::perturbation::Perturbation;
use crate::scenario::Case;
use crate::search::point_in_call::PointInCall;

/// The crashes of one run.
#[derive(Clone)]
pub(crate) struct MixedIn {
    injector: Arc<CrashInjector>,
    /// That of the clean run, if this is the one that is killed.
    clean: Option<Arc<CrashInjector>>,
}

impl MixedIn {
    /// For a run that never dies, and whose effects are counted.
    pub(crate) fn clean() -> Self {
        Self {
            injector: CrashInjector::new(Target::Points(Vec::new())),
            clean: None,
        }
    }

    /// For a run that holds this clean one's conversation again, and dies at `point`.
    pub(crate) fn killed_at(&self, point: &PointInCall) -> Self {
        let target = Target::Effect {
            tool: point.tool.clone(),
            has_acted: point.has_acted,
            earlier_calls: point.earlier_calls,
        };
        Self {
            injector: CrashInjector::new(target),
            clean: Some(self.injector.clone()),
        }
    }

    pub(crate) fn perturbation(&self) -> Arc<dyn Perturbation> {
        self.injector.clone()
    }

    /// The tools in whose calls it could have died, each with the number of those calls.
    pub(crate) fn starts(&self) -> BTreeMap<String, usize> {
        self.injector.log().starts.clone()
    }

    /// Where it died, in words, if it did.
    pub(crate) fn crash_point(&self) -> Option<String> {
        self.injector.first_crash_point()
    }

    /// Notes in `run` where it died, if it did.
    pub(crate) fn label(&self, run: &mut RunResult) {
        run.crash_point = self.crash_point();
        run.kills = self.injector.kills(&run.record);
    }

    /// What it did out of a crash's reach, and each effect that its clean run did not have.
    pub(crate) fn failures(&self, case: &Case, record: &Record) -> Vec<Failure> {
        let log = self.injector.log();
        let mut failures = Vec::from_iter(reach::out_of_reach(case, record, &log));
        if let Some(clean) = &self.clean
            && !log.crashes.is_empty()
        {
            let done = self.injector.counter.effects();
            failures.extend(effects::beyond_the_clean_run(
                case,
                &done,
                &clean.counter.effects(),
            ));
        }
        failures
    }
}
