//! How to run a plan.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use crate::{Journal, Status};

/// How to run a plan.
#[derive(Clone)]
pub struct Options {
    /// How many runs may go on at once. The default is the number of cores, and at least 4.
    pub concurrency: NonZeroUsize,
    /// Keeps every run in a folder under this one.
    pub keep: Option<PathBuf>,
    /// Without `keep`, keeps the runs that do not pass, under `.dryturn/runs`. The default is true.
    pub keep_failures: bool,
    /// Writes the goldens that are missing or no longer match, from runs that pass all else.
    pub update_goldens: bool,
    /// Skips all that needs a real model, even where there is a key.
    pub offline: bool,
    /// Makes a skip a failure. The default is whether `DRYTURN_STRICT` is set to anything but 0.
    pub strict: bool,
    /// Asks no model anything more once this many US dollars are spent, judges included.
    pub max_cost: Option<f64>,
    /// The URL of a Postgres server on which each run gets a schema of its own, in place of SQLite.
    pub ledger: Option<String>,
    /// Records what real models and judges say, or replays it.
    pub recordings: Option<crate::Recordings>,
    /// Where finished runs are saved, and taken from in place of running them again.
    pub journal: Option<Arc<Journal>>,
    /// Is told of each run as it finishes. It must be quick.
    pub on_run: Option<Arc<dyn Fn(Status) + Send + Sync>>,
}

impl Options {
    /// Checks that runs can be made on the `ledger`, if there is one.
    pub async fn verify(&self) -> Result<(), dryturn_ledger::LedgerError> {
        let Some(url) = &self.ledger else {
            return Ok(());
        };
        url::Url::parse(url)
            .iter()
            .filter_map(url::Url::password)
            .for_each(dryturn_model::keep_secret);
        crate::home::Home::server(url).await?.discard().await
    }
}

impl Default for Options {
    fn default() -> Self {
        let four = NonZeroUsize::MIN.saturating_add(3);
        Self {
            concurrency: std::thread::available_parallelism().map_or(four, |cores| cores.max(four)),
            keep: None,
            keep_failures: true,
            update_goldens: false,
            offline: false,
            strict: std::env::var("DRYTURN_STRICT")
                .is_ok_and(|value| !["", "0", "false"].contains(&value.as_str())),
            max_cost: None,
            ledger: None,
            recordings: None,
            journal: None,
            on_run: None,
        }
    }
}
