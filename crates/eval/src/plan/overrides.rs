//! What a command changes about every scenario.

use dryturn_results::InjectionPoint;
use dryturn_runner::Goal;

use crate::scenario::{Crash, Faults, Scenario};

#[derive(Clone, Default)]
pub(super) struct Overrides {
    pub(super) iterations: Option<u32>,
    pub(super) crash: Option<Crash>,
    pub(super) faults: Option<Faults>,
    pub(super) inject_at: Option<InjectionPoint>,
}

/// A plan's fingerprint hashes this, and saved journals hold that. So a field that was added later
/// shows only when it is set.
impl std::fmt::Debug for Overrides {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Overrides");
        fields.field("iterations", &self.iterations);
        fields.field("crash", &self.crash);
        if let Some(faults) = &self.faults {
            fields.field("faults", faults);
        }
        if let Some(point) = &self.inject_at {
            fields.field("inject_at", point);
        }
        fields.finish()
    }
}

impl Overrides {
    pub(super) fn apply(&self, scenario: &mut Scenario) {
        if scenario.grades_logs() || scenario.explores() {
            return;
        }
        scenario.goal = self.goal(scenario.goal);
        if let Some(inject) = &mut scenario.inject {
            inject.only.clone_from(&self.inject_at);
        }
        if let Some(asked) = &self.crash
            && !scenario.live
            && !outranks(scenario.crash.as_ref(), asked)
        {
            scenario.crash = Some(asked.clone());
        }
        if self.faults.is_some() && !scenario.crashes_once() && scenario.inject.is_none() {
            scenario.faults = self.faults;
        }
        // A point of one sweep is repeated without the other sweep.
        if matches!(scenario.faults, Some(Faults::Point(_))) && self.crash.is_none() {
            scenario.crash = None;
        }
        if matches!(self.crash, Some(Crash::Points(_))) && self.faults.is_none() && !scenario.live {
            scenario.faults = None;
        }
    }

    pub(super) fn goal(&self, own: Goal) -> Goal {
        match self.iterations {
            Some(runs) => own.with_runs(runs),
            None => own,
        }
    }
}

/// Whether a scenario's `own` crash stays: it names a point, or is the more thorough sweep.
fn outranks(own: Option<&Crash>, asked: &Crash) -> bool {
    match own {
        Some(Crash::AfterEffect(_) | Crash::BeforeEffect(_)) => true,
        Some(Crash::SweepTwice) => *asked == Crash::Sweep,
        Some(Crash::Sweep | Crash::Points(_)) | None => false,
    }
}
