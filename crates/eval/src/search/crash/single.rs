//! One crash, in a call to a named tool.

use std::sync::Arc;

use dryturn_results::{Failure, RunResult};
use dryturn_trajectory::Record;

use super::injector::{CrashInjector, Target};
use super::rules;
use crate::perturbation::Perturbation;
use crate::run::Trial;
use crate::scenario::Case;

/// A run that dies once. What follows is up to the scenario's responses and checks.
pub(super) struct SingleCrash {
    tool: String,
    injector: Arc<CrashInjector>,
}

impl SingleCrash {
    pub(super) fn before_effect(tool: &str) -> Self {
        Self::new(tool, false)
    }

    pub(super) fn after_effect(tool: &str) -> Self {
        Self::new(tool, true)
    }

    fn new(tool: &str, has_acted: bool) -> Self {
        let target = Target::Effect {
            tool: tool.to_owned(),
            has_acted,
        };
        Self {
            tool: tool.to_owned(),
            injector: CrashInjector::new(target),
        }
    }
}

impl Trial for SingleCrash {
    fn perturbation(&self) -> Arc<dyn Perturbation> {
        self.injector.clone()
    }

    fn check(&self, case: &Case, record: &Record, failures: &mut Vec<Failure>) {
        failures.extend(rules::uncountable_call(case, record));
        if self.injector.log().crashes.is_empty() {
            let expected = format!("a crash in {}", self.tool);
            failures.push(Failure::miss(
                &case.scenario.place,
                expected,
                "it never ran",
            ));
        }
    }

    fn label(&self, run: &mut RunResult) {
        run.crash_point = self
            .injector
            .log()
            .crashes
            .first()
            .map(|crash| crash.words.clone());
    }
}
