//! Running a plan's scenarios in parallel, and handing over their results in order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::mpsc;
use tokio::task::JoinSet;

use crate::{Plan, RunResult, ScenarioResult, Summary, run};

/// How to run a plan.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many runs may go on at once. The default is the number of cores, and at least 4.
    pub concurrency: NonZeroUsize,
    /// Keeps every run in a folder under this one. Without it only runs that do not pass are kept,
    /// under `.dryturn/runs`.
    pub keep: Option<PathBuf>,
    /// Writes the goldens that are missing or no longer match, from runs that pass all else.
    pub update_goldens: bool,
}

impl Default for Options {
    fn default() -> Self {
        let four = NonZeroUsize::MIN.saturating_add(3);
        Self {
            concurrency: std::thread::available_parallelism().map_or(four, |cores| cores.max(four)),
            keep: None,
            update_goldens: false,
        }
    }
}

impl Plan {
    /// Runs every scenario, and gives each result to `sink` in the plan's order.
    ///
    /// If `interrupt` finishes first, all work stops and the unfinished scenarios are errors.
    pub async fn run(
        self,
        options: Options,
        interrupt: impl Future<Output = ()>,
        mut sink: impl FnMut(ScenarioResult),
    ) -> Summary {
        let shared = Arc::new((self.cases, options, AtomicUsize::new(0)));
        let (cases, options, _) = &*shared;
        let (sender, mut finished) = mpsc::channel(256);
        let mut workers = JoinSet::new();
        for _ in 0..options.concurrency.get().min(cases.len()) {
            let (shared, sender) = (shared.clone(), sender.clone());
            workers.spawn(async move {
                let ((cases, options, taken), mut spare) = (&*shared, None);
                loop {
                    let position = taken.fetch_add(1, Ordering::Relaxed);
                    let Some(case) = cases.get(position) else { break };
                    if sender
                        .send((position, run::all(case, options, &mut spare).await))
                        .await
                        .is_err()
                    {
                        break;
                    }
                }
            });
        }
        drop(sender);

        let (mut summary, mut early, mut interrupt) =
            (Summary::default(), BTreeMap::new(), std::pin::pin!(interrupt));
        for (position, case) in cases.iter().enumerate() {
            while !early.contains_key(&position) {
                tokio::select! {
                    biased;
                    () = &mut interrupt, if !workers.is_empty() => workers.shutdown().await,
                    arrived = finished.recv() => match arrived {
                        Some((position, run)) => drop(early.insert(position, run)),
                        None => break,
                    },
                }
            }
            let unfinished =
                || vec![RunResult::broken(&case.scenario.place, "the run was interrupted")];
            let result = case.result(early.remove(&position).unwrap_or_else(unfinished));
            summary.add(result.status);
            sink(result);
        }
        summary
    }
}
