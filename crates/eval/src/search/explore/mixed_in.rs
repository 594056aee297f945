//! A crash or a fault in one run of an exploration.

use std::collections::BTreeMap;
use std::sync::Arc;

use dryturn_results::{Failure, RunResult};
use dryturn_trajectory::Record;

use crate::perturbation::Perturbation;
use crate::scenario::{Case, MixIn};
use crate::search::point_in_call::PointInCall;
use crate::search::{crash, fault};

/// What is mixed into a conversation that is held once clean, and then again.
pub(super) enum MixedIn {
    Crash(crash::MixedIn),
    Fault(fault::MixedIn),
}

impl MixedIn {
    /// For the run in which nothing happens yet.
    pub(super) fn clean(kind: MixIn) -> Self {
        match kind {
            MixIn::Crashes => Self::Crash(crash::MixedIn::clean()),
            MixIn::Faults => Self::Fault(fault::MixedIn::clean()),
        }
    }

    /// For the run that holds this clean one's conversation again.
    pub(super) fn again_at(&self, point: &PointInCall) -> Self {
        match self {
            Self::Crash(clean) => Self::Crash(clean.killed_at(point)),
            Self::Fault(clean) => Self::Fault(clean.faulted_at(point)),
        }
    }

    pub(super) fn perturbation(&self) -> Arc<dyn Perturbation> {
        match self {
            Self::Crash(crash) => crash.perturbation(),
            Self::Fault(fault) => fault.perturbation(),
        }
    }

    /// The tools in whose calls it could happen, each with the number of those calls.
    pub(super) fn starts(&self) -> BTreeMap<String, usize> {
        match self {
            Self::Crash(crash) => crash.starts(),
            Self::Fault(fault) => fault.starts(),
        }
    }

    pub(super) fn has_happened(&self) -> bool {
        match self {
            Self::Crash(crash) => crash.crash_point().is_some(),
            Self::Fault(fault) => fault.was_injected(),
        }
    }

    pub(super) fn failures(&self, case: &Case, record: &Record) -> Vec<Failure> {
        match self {
            Self::Crash(crash) => crash.failures(case, record),
            Self::Fault(fault) => fault.failures(case, record),
        }
    }

    /// Notes in `run` where it happened, if it did.
    pub(super) fn label(&self, run: &mut RunResult) {
        match self {
            Self::Crash(crash) => crash.label(run),
            Self::Fault(fault) => fault.label(run),
        }
    }
}
