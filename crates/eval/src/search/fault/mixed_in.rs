//! Faults for another search, which holds each of its conversations once clean and once with a fault.

use std::collections::BTreeMap;
use std::sync::Arc;

use dryturn_results::{Failure, RunResult};
use dryturn_trajectory::{Record, ToolFault};

use super::injector::{FaultInjector, Target};
use super::rules::{self, Comparison};
use crate::perturbation::Perturbation;
use crate::scenario::Case;
use crate::search::point_in_call::PointInCall;

/// The fault of one run.
#[derive(Clone)]
pub(crate) struct MixedIn {
    injector: Arc<FaultInjector>,
    /// That of the clean run, if this is the one that has a fault.
    clean: Option<Arc<FaultInjector>>,
}

impl MixedIn {
    /// For a run that has no fault, and whose effects are counted.
    pub(crate) fn clean() -> Self {
        Self {
            injector: FaultInjector::new(None),
            clean: None,
        }
    }

    /// For a run that holds this clean one's conversation again, and has a fault at `point`.
    pub(crate) fn faulted_at(&self, point: &PointInCall) -> Self {
        let target = Target::Numbered {
            tool: point.tool.clone(),
            number: point.earlier_calls + 1,
            fault: if point.has_acted {
                ToolFault::LoseResult
            } else {
                ToolFault::Fail
            },
        };
        Self {
            injector: FaultInjector::new(Some(target)),
            clean: Some(self.injector.clone()),
        }
    }

    pub(crate) fn perturbation(&self) -> Arc<dyn Perturbation> {
        self.injector.clone()
    }

    /// The tools that could have had a fault, each with the number of its executions.
    pub(crate) fn starts(&self) -> BTreeMap<String, usize> {
        self.injector.log().starts.clone()
    }

    pub(crate) fn was_injected(&self) -> bool {
        self.injector.log().injected_at.is_some()
    }

    /// Notes its fault in `run`, if it had one.
    pub(crate) fn label(&self, run: &mut RunResult) {
        if self.was_injected() {
            run.fault = rules::describe(&self.injector, run);
        }
    }

    /// What it did out of a fault's reach, and each effect that its fault has repeated.
    pub(crate) fn failures(&self, case: &Case, record: &Record) -> Vec<Failure> {
        self.injector.counter.note_tables();
        let mut failures = Vec::from_iter(rules::out_of_reach(case, record, &self.injector));
        if let Some(clean) = &self.clean
            && self.was_injected()
        {
            let comparison = Comparison {
                case,
                faulted: &self.injector,
                clean,
            };
            failures.extend(comparison.repeats());
        }
        failures
    }
}
