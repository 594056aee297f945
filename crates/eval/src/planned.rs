//! A scenario that waits for its turn.

use std::sync::Arc;

use dryturn_runner::Goal;
use uuid::Uuid;

use crate::case::Case;
use crate::file::Dataset;
use crate::{Crash, LoadErrors, Place, digest};

/// A scenario in a plan: enough to list it, pick it and count its runs.
pub struct Planned {
    name: String,
    tags: Vec<String>,
    live: bool,
    /// It has none if it grades transcripts.
    goal: Option<Goal>,
    pub(crate) place: Place,
    /// Of all about it that bears on a result.
    pub(crate) digest: Uuid,
    recipe: Recipe,
}

enum Recipe {
    Whole(Box<Case>),
    /// A row is many times smaller than its case, so that is made again when it is to run.
    Row(Arc<Dataset>, usize),
}

/// What a command changes about every scenario.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    pub(crate) iterations: Option<u32>,
    pub(crate) crash: Option<Crash>,
}

impl Planned {
    pub(crate) fn whole(case: Case) -> Self {
        Self::new(case, "", |case| Recipe::Whole(Box::new(case)))
    }

    /// The row at `position`, once it is known to make a case.
    pub(crate) fn row(dataset: &Arc<Dataset>, position: usize) -> Result<Self, LoadErrors> {
        let cells = format!("{:?}", dataset.rows[position]);
        Ok(Self::new(dataset.case(position)?, &cells, |_| {
            Recipe::Row(dataset.clone(), position)
        }))
    }

    fn new(case: Case, cells: &str, recipe: impl FnOnce(Case) -> Recipe) -> Self {
        let scenario = &case.scenario;
        Self {
            name: scenario.name.clone(),
            tags: scenario.tags.clone(),
            live: scenario.live,
            goal: case.acts().then_some(scenario.goal),
            place: scenario.place.clone(),
            digest: digest(&(case.description() + cells)),
            recipe: recipe(case),
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its tags.
    pub fn tags(&self) -> &[String] {
        &self.tags
    }

    /// Whether a real model decides.
    pub fn is_live(&self) -> bool {
        self.live
    }

    pub(crate) fn most_runs(&self, overrides: &Overrides) -> usize {
        self.goal
            .map_or(1, |goal| overrides.goal(goal).most_runs() as usize)
    }

    pub(crate) fn into_case(self, overrides: &Overrides) -> Case {
        let mut case = match self.recipe {
            Recipe::Whole(case) => *case,
            Recipe::Row(dataset, position) => match dataset.case(position) {
                Ok(case) => case,
                // A file that the row names has changed since the plan was loaded.
                Err(errors) => return Case::broken(self.name, self.place, errors),
            },
        };
        if case.acts() {
            let scenario = &mut case.scenario;
            scenario.goal = overrides.goal(scenario.goal);
            scenario.crash = overrides
                .crash(scenario.crash.take())
                .filter(|_| !scenario.live);
        }
        case
    }
}

impl Overrides {
    fn goal(&self, own: Goal) -> Goal {
        self.iterations.into_iter().fold(own, Goal::with_runs)
    }

    fn crash(&self, own: Option<Crash>) -> Option<Crash> {
        match (own, &self.crash) {
            (own @ Some(Crash::AfterEffect(_) | Crash::BeforeEffect(_)), _)
            | (own @ Some(Crash::SweepTwice), Some(Crash::Sweep))
            | (own, None) => own,
            (_, asked) => asked.clone(),
        }
    }
}
