//! Runs jobs from a queue, several at once, each under a time limit.
//!
//! [`repeat`](crate::repeat) is built on this. Use it directly when the jobs are not all alike, or
//! when the results so far decide what runs next. Implement [`Queue`], and give it to [`drive`]
//! with the function that does one job:
//!
//! ```
//! use std::time::Duration;
//!
//! use dryturn_runner::pool::{Lost, Queue, drive};
//!
//! struct Squares {
//!     waiting: Vec<u32>,
//!     sum: u32,
//! }
//!
//! impl Queue for Squares {
//!     type Job = u32;
//!     type Done = u32;
//!
//!     fn take(&mut self) -> Option<(u32, Duration)> {
//!         let number = self.waiting.pop()?;
//!         Some((number, Duration::from_secs(60)))
//!     }
//!
//!     fn settle(&mut self, number: u32, done: Result<u32, Lost>, _took: Duration) {
//!         match done {
//!             Ok(square) => self.sum += square,
//!             Err(why) => eprintln!("{number}: {why}"),
//!         }
//!     }
//! }
//!
//! #[tokio::main]
//! async fn main() {
//!     let queue = Squares { waiting: vec![1, 2, 3], sum: 0 };
//!     let square = |number: u32| async move { number * number };
//!     let never_stop = std::future::pending();
//!     let queue = drive(queue, 2, square, never_stop).await;
//!     assert_eq!(queue.sum, 14);
//! }
//! ```
//!
//! A job that panics or runs out of time is settled as [`Lost`], and the others go on. The time
//! limits are kept by `drive` and not by the workers, so they also hold for a job that blocks its
//! thread, as long as `drive` runs on another.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use dryturn_text::panic_message;
use futures_util::FutureExt;
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

/// How often to look for a job that is overdue.
const CHECK_INTERVAL: Duration = Duration::from_millis(20);
/// How long to wait, at the end, for unfinished jobs to be dropped.
const SHUTDOWN_LIMIT: Duration = Duration::from_millis(200);

/// Hands out jobs and takes their results. It is called under a lock, so it must be quick.
pub trait Queue: Send + 'static {
    /// What a worker is given.
    type Job: Clone + Send + 'static;
    /// The result of a job.
    type Done: Send + 'static;

    /// A job that may begin now, and how long it may take.
    ///
    /// After `None` it is asked again when a running job has settled. If no job is running, `None`
    /// means that the queue is drained.
    fn take(&mut self) -> Option<(Self::Job, Duration)>;

    /// Takes a job's result, or why it has none, and how long it ran. It is called once for a job.
    fn settle(&mut self, job: Self::Job, done: Result<Self::Done, Lost>, took: Duration);
}

/// Why a job has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lost {
    /// It was not done in time. It has been dropped, or will be at its next await, and whatever it
    /// returns later is thrown away.
    TimedOut(Duration),
    /// It panicked, with this message.
    Panicked(String),
}

impl std::fmt::Display for Lost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TimedOut(limit) => write!(f, "the run timed out after {limit:?}"),
            Self::Panicked(message) => write!(f, "the run panicked: {message}"),
        }
    }
}

/// Runs `work` on the jobs of `queue`, `concurrency` at once (at least one), until the queue is
/// drained or `stop` finishes. Then it gives the queue back.
///
/// Jobs that were under way at a stop are dropped and never settled. It needs a Tokio runtime with
/// timers enabled.
pub async fn drive<Q: Queue, W, F>(
    queue: Q,
    concurrency: usize,
    work: W,
    stop: impl Future<Output = ()>,
) -> Q
where
    W: Fn(Q::Job) -> F + Send + Sync + 'static,
    F: Future<Output = Q::Done> + Send + 'static,
{
    let pool = Arc::new(Pool {
        state: Mutex::new(State {
            queue: Some(queue),
            running: Vec::new(),
            running_count: 0,
        }),
        may_have_job: Notify::new(),
        drained: Notify::new(),
        work,
    });
    let mut tasks = JoinSet::new();
    let mut workers = Vec::new();
    let mut stop = std::pin::pin!(stop);
    let mut workers_to_start = concurrency.max(1);
    loop {
        for _ in 0..workers_to_start {
            let worker = workers.len();
            pool.state().running.push(None);
            workers.push(tasks.spawn(pool.clone().run_worker(worker)));
        }
        tokio::select! {
            biased;
            () = &mut stop => break,
            () = pool.drained.notified() => break,
            () = tokio::time::sleep(CHECK_INTERVAL) => {}
        }
        workers_to_start = pool.abort_overdue(&workers);
    }
    let queue = pool.state().queue.take();
    // Dropping a job is what kills its processes. One that is stuck in blocking code is left behind.
    let _ = tokio::time::timeout(SHUTDOWN_LIMIT, tasks.shutdown()).await;
    queue.unwrap_or_else(|| unreachable!("only this function takes the queue"))
}

/// What `drive` and its workers share.
struct Pool<Q: Queue, W> {
    state: Mutex<State<Q>>,
    /// Wakes idle workers to ask the queue again.
    may_have_job: Notify,
    drained: Notify,
    work: W,
}

struct State<Q: Queue> {
    /// Taken away when the pool ends, so that a late worker finds nothing to write to.
    queue: Option<Q>,
    /// Each worker's job. It is `None` while the worker is idle, and after it has been aborted.
    running: Vec<Option<Running<Q::Job>>>,
    running_count: usize,
}

struct Running<Job> {
    job: Job,
    began: Instant,
    limit: Duration,
}

impl<Q: Queue, W, F> Pool<Q, W>
where
    W: Fn(Q::Job) -> F,
    F: Future<Output = Q::Done>,
{
    fn state(&self) -> MutexGuard<'_, State<Q>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn run_worker(self: Arc<Self>, worker: usize) {
        loop {
            let Some(job) = self.begin_job(worker) else {
                self.may_have_job.notified().await;
                continue;
            };
            let done = AssertUnwindSafe(async { (self.work)(job).await })
                .catch_unwind()
                .await
                .map_err(|panic| Lost::Panicked(panic_message(&*panic)));
            let is_still_wanted = self.state().settle(worker, done);
            if !is_still_wanted {
                return;
            }
            // Jobs that never wait must not keep other tasks from running.
            tokio::task::consume_budget().await;
        }
    }

    fn begin_job(&self, worker: usize) -> Option<Q::Job> {
        let mut state = self.state();
        let Some((job, limit)) = state.queue.as_mut()?.take() else {
            if state.running_count == 0 {
                self.drained.notify_one();
            }
            return None;
        };
        state.running[worker] = Some(Running {
            job: job.clone(),
            began: Instant::now(),
            limit,
        });
        state.running_count += 1;
        // There may be another job, for a worker that is waiting.
        self.may_have_job.notify_one();
        Some(job)
    }

    /// Settles each overdue job as timed out, and aborts its worker. Returns how many there were.
    fn abort_overdue(&self, workers: &[AbortHandle]) -> usize {
        let mut state = self.state();
        let mut aborted = 0;
        for (worker, handle) in workers.iter().enumerate() {
            if let Some(Running { began, limit, .. }) = state.running[worker]
                && began.elapsed() > limit
            {
                handle.abort();
                state.settle(worker, Err(Lost::TimedOut(limit)));
                self.may_have_job.notify_waiters();
                aborted += 1;
            }
        }
        aborted
    }
}

impl<Q: Queue> State<Q> {
    /// Tells the queue how a worker's job ended. A result that is late counts as a timeout.
    ///
    /// Returns false if the job was settled already, or if the pool has ended.
    fn settle(&mut self, worker: usize, mut done: Result<Q::Done, Lost>) -> bool {
        let Some(Running { job, began, limit }) = self.running[worker].take() else {
            return false;
        };
        self.running_count -= 1;
        let Some(queue) = &mut self.queue else {
            return false;
        };
        let took = began.elapsed();
        if took > limit {
            done = Err(Lost::TimedOut(limit));
        }
        queue.settle(job, done, took);
        true
    }
}
