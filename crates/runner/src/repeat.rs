//! The loop over any async function.

use std::fmt::Display;
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::pool::{Lost, Queue, drive};
use crate::{Goal, Iteration, Judgement, QUICK, Rate, RunOutcome, Runs, Series, quietly};

/// What a run is told about itself.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// Its number, from 1.
    pub number: u32,
    wanted: Weak<()>,
}

impl Attempt {
    /// Whether the run is over. Blocking work cannot be dropped, so it should ask before it acts.
    pub fn is_abandoned(&self) -> bool {
        self.wanted.strong_count() == 0
    }
}

/// What a run spent, as far as that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spend {
    /// Tokens in and out.
    pub tokens: Option<u64>,
    /// US dollars.
    pub cost: Option<f64>,
}

type Meter<T, E> = Box<dyn Fn(&Result<T, E>) -> Spend + Send + Sync>;

/// A function to repeat, and how.
#[must_use = "nothing runs until `pass` is awaited"]
pub struct Repeat<P, T, E> {
    provider: P,
    goal: Goal,
    concurrency: usize,
    timeout: Duration,
    meter: Meter<T, E>,
}

/// Repeats `provider`: by default five times, four at once, each for at most four minutes.
pub fn repeat<P, F, T, E>(provider: P) -> Repeat<P, T, E>
where
    P: Fn(Attempt) -> F,
    F: Future<Output = Result<T, E>>,
{
    Repeat {
        provider,
        goal: Goal::runs(QUICK),
        concurrency: 4,
        timeout: Duration::from_secs(240),
        meter: Box::new(|_| Spend::default()),
    }
}

impl<P, F, T, E> Repeat<P, T, E>
where
    P: Fn(Attempt) -> F + Send + Sync + 'static,
    F: Future<Output = Result<T, E>> + Send,
    T: Send + 'static,
    E: Display + Send + 'static,
{
    /// Sets the number of runs, such as [`QUICK`] or [`RELEASE`](crate::RELEASE).
    pub fn iterations(self, runs: u32) -> Self {
        Self {
            goal: self.goal.with_runs(runs),
            ..self
        }
    }

    /// Sets how many runs to make and what they must show.
    pub fn goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }

    /// Sets how many runs go on at once.
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self {
            concurrency,
            ..self
        }
    }

    /// Sets when a run is dropped as an error.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// For a provider that keeps a timeout of its own: a run is dropped at twice that, so that the
    /// provider has the time to hand over what it had done.
    pub fn case_timeout(self, timeout: Duration) -> Self {
        self.timeout(timeout.saturating_mul(2))
    }

    /// Says how to read what a run spent.
    pub fn spend(self, meter: impl Fn(&Result<T, E>) -> Spend + Send + Sync + 'static) -> Self {
        Self {
            meter: Box::new(meter),
            ..self
        }
    }

    /// Makes the runs. One fails if `predicate` is false or panics, as an assertion does. It is an
    /// error if `predicate` gives an `Err`, or if the provider fails, panics or times out.
    ///
    /// # Panics
    /// If the goal is one that [`Goal::verify`] refuses.
    pub async fn pass<J: Judgement>(
        self,
        predicate: impl Fn(&T) -> J + Send + Sync + 'static,
    ) -> Runs<T, E> {
        assert_eq!(self.goal.verify(), Ok(()));
        let parts = Arc::new((self.provider, self.meter, predicate));
        let work = move |number| {
            let parts = parts.clone();
            async move {
                let ((provider, meter, predicate), wanted) = (&*parts, Arc::new(()));
                let output = provider(Attempt {
                    number,
                    wanted: Arc::downgrade(&wanted),
                })
                .await;
                let outcome = match &output {
                    Ok(value) => {
                        quietly(|| predicate(value).outcome()).unwrap_or_else(RunOutcome::Failed)
                    }
                    Err(error) => RunOutcome::Errored(error.to_string()),
                };
                Iteration {
                    outcome,
                    spend: meter(&output),
                    output: Some(output),
                    duration: Duration::ZERO,
                }
            }
        };
        let runs = Progress {
            series: Series::new(self.goal),
            timeout: self.timeout,
        };
        let (verdict, iterations) = drive(runs, self.concurrency, work, std::future::pending())
            .await
            .series
            .conclude();
        Runs {
            verdict,
            rate: iterations
                .iter()
                .map(|run| run.outcome.rate())
                .sum::<Rate>(),
            iterations,
        }
    }
}

struct Progress<T, E> {
    series: Series<Iteration<T, E>>,
    timeout: Duration,
}

impl<T: Send + 'static, E: Send + 'static> Queue for Progress<T, E> {
    type Job = u32;
    type Done = Iteration<T, E>;

    fn take(&mut self) -> Option<(u32, Duration)> {
        self.series.begin().map(|number| (number, self.timeout))
    }

    fn settle(&mut self, number: u32, done: Result<Self::Done, Lost>, duration: Duration) {
        let lost = |why: Lost| Iteration {
            outcome: RunOutcome::Errored(why.to_string()),
            output: None,
            spend: Spend::default(),
            duration,
        };
        let run = Iteration {
            duration,
            ..done.unwrap_or_else(lost)
        };
        let passed = run.outcome == RunOutcome::Passed;
        self.series.finish(number, run, passed);
    }
}
