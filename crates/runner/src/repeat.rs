//! The loop over any async function.

use std::fmt::Display;
use std::sync::{Arc, Weak};
use std::time::Duration;

use crate::pool::{Lost, Queue, drive};
use crate::{Goal, Iteration, Judgement, QUICK, RunOutcome, Runs, Series, Spend, quietly};

/// What a run is told about itself.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// Its number, from 1.
    pub number: u32,
    /// Points to a value that the run holds for as long as it goes on.
    alive: Weak<()>,
}

impl Attempt {
    /// Whether the run is over. Blocking work cannot be dropped, so it should ask before it acts.
    pub fn is_abandoned(&self) -> bool {
        self.alive.strong_count() == 0
    }
}

type Meter<T, E> = Box<dyn Fn(&Result<T, E>) -> Spend + Send + Sync>;

/// A function to repeat, and how.
///
/// ```
/// use dryturn_runner::{Attempt, repeat};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = async |attempt: Attempt| Ok::<_, String>(attempt.number);
/// let runs = repeat(agent).iterations(10).pass(|number| number % 2 == 0).await;
/// assert_eq!((runs.rate.passed, runs.rate.failed), (5, 5));
/// # Ok(())
/// # }
/// ```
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
        let progress = Progress {
            series: Series::new(self.goal),
            timeout: self.timeout,
        };
        let concurrency = self.concurrency;
        let repeat = Arc::new(self);
        let predicate = Arc::new(predicate);
        let work = move |number| {
            let repeat = repeat.clone();
            let predicate = predicate.clone();
            async move { repeat.run_once(number, &*predicate).await }
        };
        let progress = drive(progress, concurrency, work, std::future::pending()).await;
        let (verdict, iterations) = progress.series.conclude();
        Runs {
            verdict,
            rate: iterations.iter().map(|run| run.outcome.rate()).sum(),
            iterations,
        }
    }

    /// One run. Its duration is filled in when the pool settles it.
    async fn run_once<J: Judgement>(
        &self,
        number: u32,
        predicate: &impl Fn(&T) -> J,
    ) -> Iteration<T, E> {
        let alive = Arc::new(());
        let attempt = Attempt {
            number,
            alive: Arc::downgrade(&alive),
        };
        let output = (self.provider)(attempt).await;
        let outcome = match &output {
            Ok(value) => quietly(|| predicate(value).outcome()).unwrap_or_else(RunOutcome::Failed),
            Err(error) => RunOutcome::Errored(error.to_string()),
        };
        Iteration {
            outcome,
            spend: (self.meter)(&output),
            output: Some(output),
            duration: Duration::ZERO,
        }
    }
}

/// The runs of one case, as a queue for the pool.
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
        let run = match done {
            Ok(run) => Iteration { duration, ..run },
            Err(lost) => Iteration {
                outcome: RunOutcome::Errored(lost.to_string()),
                output: None,
                spend: Spend::default(),
                duration,
            },
        };
        let passed = run.outcome == RunOutcome::Passed;
        self.series.finish(number, run, passed);
    }
}
