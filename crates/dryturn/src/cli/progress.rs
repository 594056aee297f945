//! A bar on the terminal, with the rate so far.

use std::sync::{Arc, Mutex, PoisonError};

use dryturn_eval::Status;
use dryturn_runner::Rate;
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

const TEMPLATE: &str = "{bar:24} {pos}/{len} runs, passed {rate}, {elapsed}";

/// A progress bar. It draws on stderr, and only if that is a terminal.
pub(super) struct Progress {
    bar: ProgressBar,
    rate: Arc<Mutex<Rate>>,
}

impl Progress {
    pub(super) fn new(most_runs: usize) -> Self {
        let rate = Arc::<Mutex<Rate>>::default();
        let shown = rate.clone();
        let write_rate = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
            let rate = *shown.lock().unwrap_or_else(PoisonError::into_inner);
            // A bar that cannot be drawn is no reason to stop.
            let _ = write!(out, "{rate}");
        };
        let style =
            ProgressStyle::with_template(TEMPLATE).unwrap_or_else(|_| ProgressStyle::default_bar());
        Self {
            bar: ProgressBar::new(most_runs as u64)
                .with_style(style.with_key("rate", write_rate))
                .with_finish(ProgressFinish::AndClear),
            rate,
        }
    }

    /// A function that counts a finished run, or none if nobody can see the bar.
    pub(super) fn counter(&self) -> Option<Arc<dyn Fn(Status) + Send + Sync>> {
        if self.bar.is_hidden() {
            return None;
        }
        let bar = self.bar.clone();
        let rate = self.rate.clone();
        let count = move |status: Status| {
            let mut so_far = rate.lock().unwrap_or_else(PoisonError::into_inner);
            *so_far = [*so_far, status.rate()].into_iter().sum();
            // Drawing the bar takes this lock too.
            drop(so_far);
            bar.inc(1);
        };
        Some(Arc::new(count))
    }

    /// Lets `print` write to the terminal without tearing the bar.
    pub(super) fn suspend(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }
}
