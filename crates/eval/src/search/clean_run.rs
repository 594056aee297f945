//! What the sweeps have in common about the run that finds their points.

use std::collections::BTreeMap;
use std::sync::Arc;

use dryturn_bridge::Bridge;
use dryturn_hitl::{ASK_USER, Session, SessionError, async_trait};
use dryturn_results::{Failure, FailureKind, RunResult};
use dryturn_trajectory::{Call, Record, Seen, TurnState};

use crate::perturbation::Perturbation;
use crate::run::Trial;
use crate::scenario::Case;
use crate::world::{SessionFactory, Stage, World};

pub(super) fn has_failed(failures: &[Failure]) -> bool {
    failures
        .iter()
        .any(|failure| failure.kind != FailureKind::Skip)
}

/// If the clean run fails then no run is swept, so no rate may forgive its `failures`.
pub(super) fn forgive_nothing(failures: &mut [Failure]) {
    if has_failed(failures) {
        for failure in failures {
            failure.always = true;
        }
    }
}

/// Whether the run never came to rest.
pub(super) fn broke_off(record: &Record) -> bool {
    record
        .state()
        .is_none_or(|state| *state == TurnState::Running)
}

/// The tools that have more `calls` which may have acted than they have `starts` that a sweep saw.
pub(super) fn tools_without_points<'a>(
    calls: impl Iterator<Item = &'a Call>,
    starts: &'a BTreeMap<String, usize>,
) -> impl Iterator<Item = &'a str> {
    let mut started: BTreeMap<&str, usize> = BTreeMap::new();
    for call in calls {
        let may_have_acted = call.times() > 0 || call.seen == Some(Seen::InModelTraffic);
        // A sub-agent acts only through its own calls.
        if may_have_acted && call.name != ASK_USER && !call.delegated {
            *started.entry(&call.name).or_default() += 1;
        }
    }
    started
        .into_iter()
        .filter(|(tool, calls)| *calls > starts.get(*tool).copied().unwrap_or(0))
        .map(|(tool, _)| tool)
}

/// One run that is the clean run of two sweeps. Each then makes its own perturbed runs.
pub(super) struct SharedCleanRun {
    /// Only this one may open the session.
    pub(super) first: Arc<dyn Trial>,
    pub(super) second: Arc<dyn Trial>,
}

impl Trial for SharedCleanRun {
    fn begin(&self, case: &Case, world: &Arc<World>) {
        self.first.begin(case, world);
        self.second.begin(case, world);
    }

    fn perturbation(&self) -> Arc<dyn Perturbation> {
        Arc::new(Both {
            first: self.first.perturbation(),
            second: self.second.perturbation(),
        })
    }

    fn check(&self, case: &Case, record: &Record, failures: &mut Vec<Failure>) {
        self.first.check(case, record, failures);
        self.second.check(case, record, failures);
    }

    fn label(&self, run: &mut RunResult) {
        self.first.label(run);
        self.second.label(run);
    }

    fn next(&self, run: &RunResult) -> Vec<Arc<dyn Trial>> {
        [self.first.next(run), self.second.next(run)].concat()
    }
}

/// Two perturbations of one run. Only the first may open the session.
pub(super) struct Both {
    pub(super) first: Arc<dyn Perturbation>,
    pub(super) second: Arc<dyn Perturbation>,
}

#[async_trait]
impl Perturbation for Both {
    fn wrap_stage(self: Arc<Self>, stage: Stage) -> Stage {
        let stage = self.first.clone().wrap_stage(stage);
        self.second.clone().wrap_stage(stage)
    }

    fn wrap_bridge(self: Arc<Self>, bridge: Bridge) -> Bridge {
        let bridge = self.first.clone().wrap_bridge(bridge);
        self.second.clone().wrap_bridge(bridge)
    }

    async fn open_session(
        self: Arc<Self>,
        stage: Stage,
        factory: SessionFactory,
    ) -> Result<Box<dyn Session>, SessionError> {
        self.first.clone().open_session(stage, factory).await
    }
}
