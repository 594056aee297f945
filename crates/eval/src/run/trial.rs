//! The seam through which a search shapes a run and asks for further ones.

use std::sync::Arc;

use dryturn_model::Model;
use dryturn_results::{Failure, RunResult};
use dryturn_trajectory::Record;

use crate::checks::Check;
use crate::perturbation::{Perturbation, Unperturbed};
use crate::scenario::Case;
use crate::user::{ListedUser, User};
use crate::world::{Script, World};

/// One run that is to be made. The defaults are those of a plain run.
pub(crate) trait Trial: Send + Sync {
    /// Whether it still has to be made, now that its turn has come.
    fn is_needed(&self) -> bool {
        true
    }

    /// Whether it only informs a search, so that nothing of it goes to a disk.
    fn is_provisional(&self) -> bool {
        false
    }

    /// The world is ready, and the subject is about to start.
    fn begin(&self, _case: &Case, _world: &Arc<World>) {}

    /// Who decides, in place of any script.
    fn model(&self) -> Option<Arc<dyn Model>> {
        None
    }

    /// The script to play in place of the scenario's.
    fn script(&self) -> Option<Script> {
        None
    }

    /// What is done to the run.
    fn perturbation(&self) -> Arc<dyn Perturbation> {
        Arc::new(Unperturbed)
    }

    /// Who talks to the agent, given the user that the scenario lists.
    fn user<'a>(&'a self, listed: ListedUser<'a>) -> Box<dyn User + 'a> {
        Box::new(listed)
    }

    /// Whether it is held only to `always` and the standing rules. It may then park, give up, have
    /// calls that fail, and leave inputs and decisions unused.
    fn is_lenient(&self) -> bool {
        false
    }

    /// Whether a lenient run must pass `check`. This is asked once the subject has stopped.
    fn is_held_to(&self, _case: &Case, check: &Check) -> bool {
        check.always
    }

    /// Whether what `check` needs is to be observed.
    fn observes(&self, _case: &Case, _check: &Check) -> bool {
        true
    }

    /// Its name within its iteration, if it is a perturbed run that asks a real model. Such a run has
    /// a recording of its own, and writes no golden.
    fn live_variation(&self) -> Option<String> {
        None
    }

    /// Whether `--resume` saves it alone, and not with the rest of its iteration. [`Self::next`] must
    /// then need nothing but the run's result.
    fn is_saved_alone(&self) -> bool {
        false
    }

    /// The clean run of which this one is a variation. A variation borrows that run's grades, and
    /// writes no golden. Unless it is live, it writes no recording.
    fn clean_run(&self) -> Option<&RunResult> {
        None
    }

    /// Holds the run to the search's own rules. `failures` has all that was found so far.
    fn check(&self, _case: &Case, _record: &Record, _failures: &mut Vec<Failure>) {}

    /// In an exploration, takes the errors about tools that the scenario names and this run has not
    /// shown. Another run may show them.
    fn note_unknown_tools(&self, _errors: Vec<Failure>) {}

    /// Notes in the concluded run what was done to it.
    fn label(&self, _run: &mut RunResult) {}

    /// The runs that this one's result calls for. They may be made in any order, and at once.
    fn next(&self, _run: &RunResult) -> Vec<Arc<dyn Trial>> {
        Vec::new()
    }
}

/// A run to which nothing is done.
pub(crate) struct Plain;

impl Trial for Plain {}
