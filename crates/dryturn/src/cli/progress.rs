//! A bar on the terminal, with the rate so far.

use std::sync::{Arc, Mutex, PoisonError};

use dryturn_eval::Status;
use dryturn_runner::Rate;
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

/// It draws on stderr, and only if that is a terminal.
pub(super) struct Progress {
    bar: ProgressBar,
    rate: Arc<Mutex<Rate>>,
}

impl Progress {
    pub(super) fn new(most_runs: usize) -> Self {
        let rate = Arc::<Mutex<Rate>>::default();
        let shown = rate.clone();
        let write_rate = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
            _ = write!(
                out,
                "{}",
                shown.lock().unwrap_or_else(PoisonError::into_inner)
            )
        };
        let style =
            ProgressStyle::with_template("{bar:24} {pos}/{len} runs, passed {rate}, {elapsed}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self {
            bar: ProgressBar::new(most_runs as u64)
                .with_style(style.with_key("rate", write_rate))
                .with_finish(ProgressFinish::AndClear),
            rate,
        }
    }

    /// What to tell of each run, unless nobody can see the bar.
    pub(super) fn counter(&self) -> Option<Arc<dyn Fn(Status) + Send + Sync>> {
        let (bar, rate) = (self.bar.clone(), self.rate.clone());
        let count = move |status: Status| {
            let mut so_far = rate.lock().unwrap_or_else(PoisonError::into_inner);
            *so_far = [*so_far, status.rate()].into_iter().sum();
            drop(so_far);
            bar.inc(1);
        };
        if self.bar.is_hidden() {
            None
        } else {
            Some(Arc::new(count))
        }
    }

    /// Lets `print` write to the terminal without tearing the bar.
    pub(super) fn suspend(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }
}
