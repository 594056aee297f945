//! One crash, in a call to a named tool.

use std::sync::Arc;

use dryturn_results::{Failure, RunResult};
use dryturn_trajectory::Record;

use super::injector::{CrashInjector, Target};
use super::{effects, reach};
use crate::perturbation::Perturbation;
use crate::run::Trial;
use crate::scenario::Case;

/// A run that dies once. Its tool must not act again unasked, and the rest is up to the scenario.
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
            earlier_calls: 0,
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
        let tool = &self.tool;
        let place = &case.scenario.place;
        let log = self.injector.log();
        let done = self.injector.counter.effects();
        if let Some(error) = reach::out_of_reach(case, record, &log) {
            failures.push(error);
        } else if !log.crashes.is_empty() {
            failures.extend(effects::beyond_the_requests(case, record, &done, tool));
            failures.extend(effects::altered_request(case, record, tool));
            failures.extend(effects::repeated_at_a_route(case, &done, tool));
        } else if reach::tools_without_points(record, &log).any(|own| own == tool) {
            let why = format!(
                "the agent runs {tool} itself, so there is no point in it to crash at; \
                 have it call {tool} at DRYTURN_TOOLS_URL, or report it at DRYTURN_REPORT_URL"
            );
            failures.push(Failure::error(place, why));
        } else if case.routes.has(tool) && !done.of(tool).is_empty() {
            let why = format!(
                "{tool} was called by a program that outlives a crash; crash in the tool that \
                 calls it, or use `crash: sweep`"
            );
            failures.push(Failure::error(place, why));
        } else {
            let expected = format!("a crash in {tool}");
            failures.push(Failure::miss(place, expected, "it never ran"));
        }
    }

    fn label(&self, run: &mut RunResult) {
        run.kills = self.injector.kills(&run.record);
        run.crash_point = self.injector.first_crash_point();
    }
}
