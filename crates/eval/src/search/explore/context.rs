//! The settings and the state that all the runs of one exploration share.

use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use dryturn_bridge::Routes;
use dryturn_explore::Hints;
use dryturn_results::Place;

use super::catalog::Catalog;
use super::changes::Changes;
use super::hints;
use crate::checks::{Check, Observer, Probe};
use crate::scenario::{Case, Explore, RealTools};

pub(super) struct Context {
    pub(super) place: Place,
    /// The checks that look at the world, and so cannot wait for the run's end.
    pub(super) world_checks: Vec<Check>,
    pub(super) real: RealTools,
    pub(super) routes: Routes,
    pub(super) catalog: Catalog,
    /// The changes to tables that are looked for. The first run sets them.
    pub(super) changes: OnceLock<Changes>,
    /// How long one run may take.
    pub(super) timeout: Duration,
    pub(super) turns: usize,
    /// How many calls each turn but the last may have.
    pub(super) calls_per_turn: usize,
    /// Whether anything could open a made-up path.
    pub(super) needs_a_folder: bool,
    /// What values are drawn from. The first run adds the fixture's rows.
    pub(super) hints: Mutex<Hints>,
    /// Is set once those rows have been added.
    pub(super) has_rows: OnceLock<()>,
    /// Whether a request of the first run listed tools. One that lists none then wants no call.
    pub(super) requests_list_tools: AtomicBool,
}

impl Context {
    pub(super) fn new(case: &Case, explore: &Explore) -> Self {
        let scenario = &case.scenario;
        let checks = scenario.checks.iter();
        let turns = scenario.inputs.len().max(1);
        Self {
            place: scenario.place.clone(),
            world_checks: checks.filter(|it| it.looks_at_effects()).cloned().collect(),
            real: RealTools::new(&case.setup, &explore.real),
            routes: case.routes.clone(),
            catalog: Catalog::new(case.setup.clone()),
            changes: OnceLock::new(),
            timeout: case.setup.timeout(),
            turns,
            calls_per_turn: explore.calls.div_ceil(turns),
            needs_a_folder: case.shares_its_folder() || !explore.real.is_empty(),
            hints: Mutex::new(hints::of_scenario(scenario, explore)),
            has_rows: OnceLock::new(),
            requests_list_tools: AtomicBool::new(false),
        }
    }

    /// The queries of the `sql` checks.
    pub(super) fn queries(&self) -> Vec<&str> {
        let mut queries = Vec::new();
        for probe in self.world_checks.iter().flat_map(Check::probes) {
            if let Probe::Sql(query) = probe {
                queries.push(query.as_str());
            }
        }
        queries
    }

    /// The functions of the `observe` checks.
    pub(super) fn observers(&self) -> Vec<&Observer> {
        let mut observers = Vec::new();
        for probe in self.world_checks.iter().flat_map(Check::probes) {
            if let Probe::Function(observer) = probe {
                observers.push(observer);
            }
        }
        observers
    }
}
