//! Workers that take jobs from a queue, under a watch that none of them can hold up.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::Notify;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

use dryturn_text::panic_message;

/// How often the watch looks for a job that is overdue.
const WATCH: Duration = Duration::from_millis(20);

/// Hands out jobs and takes their results. It is called under a lock, so it must be quick.
pub trait Queue: Send + 'static {
    /// What a worker is given.
    type Job: Clone + Send + 'static;
    /// What comes of it.
    type Done: Send + 'static;

    /// A job that may begin now, and how long it may take. There may be more once others settle.
    fn take(&mut self) -> Option<(Self::Job, Duration)>;

    /// Takes what came of a job, and how long that took.
    fn settle(&mut self, job: Self::Job, done: Result<Self::Done, Lost>, took: Duration);
}

/// Why a job has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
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

struct Board<Q: Queue> {
    /// Taken away when the pool ends, so that a late worker finds nothing to write to.
    queue: Option<Q>,
    /// Each worker's job, when it began, and its limit. A worker that is given up on loses its entry.
    running: Vec<Option<(Q::Job, Instant, Duration)>>,
    busy: usize,
}

struct Shared<Q: Queue, W> {
    board: Mutex<Board<Q>>,
    settled: Notify,
    drained: Notify,
    work: W,
}

/// Works through `queue` with so many jobs at once, until it is drained or `stop` finishes. Then
/// it gives the queue back. Jobs that were under way at a stop are dropped and never settled.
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
    let board = Mutex::new(Board {
        queue: Some(queue),
        running: Vec::new(),
        busy: 0,
    });
    let shared = Arc::new(Shared {
        board,
        settled: Notify::new(),
        drained: Notify::new(),
        work,
    });
    let (mut tasks, mut handles, mut stop) = (
        JoinSet::new(),
        Vec::<AbortHandle>::new(),
        std::pin::pin!(stop),
    );
    let mut vacancies = concurrency.max(1);
    loop {
        for _ in 0..std::mem::take(&mut vacancies) {
            shared.board().running.push(None);
            handles.push(tasks.spawn(shared.clone().worker(handles.len())));
        }
        tokio::select! {
            biased;
            () = &mut stop => break,
            () = shared.drained.notified() => break,
            () = tokio::time::sleep(WATCH) => {}
        }
        let mut board = shared.board();
        for (worker, handle) in handles.iter().enumerate() {
            if board.running[worker]
                .as_ref()
                .is_some_and(|(_, began, limit)| began.elapsed() > *limit)
            {
                handle.abort();
                board.settle(worker, None);
                shared.settled.notify_waiters();
                vacancies += 1;
            }
        }
    }
    let queue = shared.board().queue.take();
    // Dropping a job is what kills its processes. One that is stuck in blocking code is left behind.
    let _ = tokio::time::timeout(10 * WATCH, tasks.shutdown()).await;
    queue.unwrap_or_else(|| unreachable!("only this function takes the queue"))
}

impl<Q: Queue> Board<Q> {
    /// Settles a worker's job, unless that was done already. A result that is late counts as none.
    fn settle(&mut self, worker: usize, done: Option<Result<Q::Done, Lost>>) -> Option<()> {
        let (job, began, limit) = self.running[worker].take()?;
        let took = began.elapsed();
        self.busy -= 1;
        self.queue.as_mut()?.settle(
            job,
            done.filter(|_| took <= limit)
                .unwrap_or(Err(Lost::TimedOut(limit))),
            took,
        );
        Some(())
    }
}

impl<Q: Queue, W, F> Shared<Q, W>
where
    W: Fn(Q::Job) -> F,
    F: Future<Output = Q::Done>,
{
    fn board(&self) -> MutexGuard<'_, Board<Q>> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, worker: usize) -> Option<Q::Job> {
        let mut board = self.board();
        let Some((job, limit)) = board.queue.as_mut()?.take() else {
            if board.busy == 0 {
                self.drained.notify_one();
            }
            return None;
        };
        board.running[worker] = Some((job.clone(), Instant::now(), limit));
        board.busy += 1;
        // There may be another job, for a worker that is waiting.
        self.settled.notify_one();
        Some(job)
    }

    async fn worker(self: Arc<Self>, worker: usize) {
        loop {
            let Some(job) = self.take(worker) else {
                self.settled.notified().await;
                continue;
            };
            let done = AssertUnwindSafe(async { (self.work)(job).await })
                .catch_unwind()
                .await;
            if self
                .board()
                .settle(
                    worker,
                    Some(done.map_err(|panic| Lost::Panicked(panic_message(&*panic)))),
                )
                .is_none()
            {
                return;
            }
            tokio::task::consume_budget().await;
        }
    }
}
