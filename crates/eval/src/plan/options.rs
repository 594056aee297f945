//! How to run a plan.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use dryturn_ledger::LedgerError;
use dryturn_model::keep_variable_secret;
use dryturn_results::Status;

use super::journal::Journal;
use crate::run::{Keep, PendingGoldens, Resources};
use crate::world::{LEDGER_URL, ModelPool, Recordings, RunStore, WorldPool};

const LEAST_DEFAULT_CONCURRENCY: NonZeroUsize = NonZeroUsize::MIN.saturating_add(3);

/// How to run a plan. Start from [`Options::default`], and set what differs.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// How many runs may go on at once. The default is the number of cores, and at least 4.
    pub concurrency: NonZeroUsize,
    /// Keeps every run in a folder under this one.
    pub keep: Option<PathBuf>,
    /// Without `keep`, keeps the runs that do not pass, under `.dryturn/runs`: at most 100 for a
    /// process and 10 for a scenario, beside the newest 100 of earlier processes. The default is true.
    pub keep_failures: bool,
    /// Writes the goldens that are missing or no longer match, for scenarios that pass with them.
    pub update_goldens: bool,
    /// Skips all that needs a real model, even where there is a key.
    pub offline: bool,
    /// Makes a skip a failure. The default is whether `DRYTURN_STRICT` is set to anything but 0.
    pub strict: bool,
    /// Asks no model anything more once this many US dollars are spent, judges included.
    pub max_cost: Option<f64>,
    /// The seed of every exploration, in place of the fixed one.
    pub seed: Option<u64>,
    /// The URL of a Postgres server on which each run gets a schema of its own, in place of SQLite.
    pub ledger: Option<String>,
    /// Records what real models and judges say, or replays it.
    pub recordings: Option<Recordings>,
    /// Where finished runs are saved, and taken from in place of running them again.
    pub journal: Option<Arc<Journal>>,
    /// Is told of each run as it finishes. It must be quick.
    pub on_run: Option<Arc<dyn Fn(Status) + Send + Sync>>,
}

impl Options {
    /// Checks that runs can be made on the `ledger`, if there is one.
    pub async fn verify(&self) -> Result<(), LedgerError> {
        let Some(url) = &self.ledger else {
            return Ok(());
        };
        keep_variable_secret(LEDGER_URL, url);
        RunStore::on_server(url).await?.drop_schema().await
    }

    /// What the runs of a plan with these options share.
    pub(super) fn resources(&self) -> Resources {
        let keep = if self.keep.is_some() {
            Keep::All
        } else if self.keep_failures {
            Keep::Failures
        } else {
            Keep::None
        };
        Resources {
            worlds: WorldPool::new(self.keep.clone(), self.ledger.clone()),
            models: ModelPool::new(self.offline, self.max_cost, self.recordings.clone()),
            keep,
            update_goldens: self.update_goldens,
            goldens: PendingGoldens::default(),
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self {
            concurrency: cores.max(LEAST_DEFAULT_CONCURRENCY),
            keep: None,
            keep_failures: true,
            update_goldens: false,
            offline: false,
            strict: std::env::var("DRYTURN_STRICT")
                .is_ok_and(|value| !["", "0", "false"].contains(&value.as_str())),
            max_cost: None,
            seed: None,
            ledger: None,
            recordings: None,
            journal: None,
            on_run: None,
        }
    }
}
