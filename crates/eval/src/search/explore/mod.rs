//! Letting a hostile model make up conversations, and shrinking the first that breaks a rule.
//!
//! The search goes in rounds, whose runs are ordinary trials. A round is judged in the order of its
//! runs and not of their ends, so the result is the same at any concurrency.

mod attempt;
mod catalog;
mod changes;
mod context;
mod conversation;
mod ending;
mod gaps;
mod hints;
mod hostile;
mod layers;
mod mixed_in;
mod offer;
mod rounds;
mod sql_tables;
mod tables;
mod tally;
mod watch;

use std::sync::{Arc, Mutex, OnceLock};

use crate::run::Trial;
use crate::run::conclude::Finished;
use crate::scenario::Scenario;
use crate::sync::lock;
use attempt::{Attempt, Coordinator};
use context::Context;
use ending::Ending;
use rounds::{Rounds, RunId};

/// The seed unless another is given, so that a gate gives the same verdict every time.
const FIXED_SEED: u64 = 1;

/// The exploration of one scenario.
pub(crate) struct Exploring {
    /// The first run sets them, since only a run can list the tools of an MCP server.
    context: OnceLock<Arc<Context>>,
    rounds: Mutex<Rounds>,
}

impl Exploring {
    /// The exploration that `scenario` asks for, if it asks for one.
    pub(crate) fn of(scenario: &Scenario, seed: Option<u64>) -> Option<Arc<Self>> {
        let explore = scenario.explore.as_deref()?;
        let rounds = Rounds::new(scenario, explore, seed.unwrap_or(FIXED_SEED));
        Some(Arc::new(Self {
            context: OnceLock::new(),
            rounds: Mutex::new(rounds),
        }))
    }

    /// The run with which it begins. That makes no call, and shows the world as it starts.
    pub(crate) fn first_trial(self: &Arc<Self>) -> Arc<dyn Trial> {
        let entry = lock(&self.rounds).survey();
        Attempt::trial(self.clone(), entry)
    }

    /// Adds what it has tried and found to the scenario's runs.
    pub(crate) fn report(&self, finished: &mut Finished) {
        lock(&self.rounds).report(finished);
    }
}

impl Coordinator for Exploring {
    fn context(&self) -> &OnceLock<Arc<Context>> {
        &self.context
    }

    fn needs(&self, id: RunId) -> bool {
        lock(&self.rounds).needs(id)
    }

    fn settle(self: Arc<Self>, id: RunId, ending: Ending) -> Vec<Arc<dyn Trial>> {
        let context = self.context.get().map(Arc::as_ref);
        let entries = lock(&self.rounds).settle(id, ending, context);
        let trial = |entry| Attempt::trial(self.clone(), entry);
        entries.into_iter().map(trial).collect()
    }
}
