//! Gets requests to the connection without blocking the runtime, and lets commits share a sync.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

use super::database::Database;
use super::write::{self, Write};
use crate::error::Result;
use crate::{Change, LedgerError, Work, WorkResult};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cost {
    /// Short statements in memory: a few microseconds, less than a hop to another thread.
    Instant,
    /// It touches a disk.
    MayWait,
}

/// A job that runs outside any transaction, and sends its own reply.
type Alone = Box<dyn FnOnce(&Database) + Send>;

#[derive(Default)]
struct Waiting {
    alone: Vec<Alone>,
    writes: Vec<(Write, oneshot::Sender<Result<WorkResult>>)>,
    /// Whether a thread is serving these. An idle store has none.
    served: bool,
}

pub(super) struct Queue {
    database: Mutex<Database>,
    waiting: Mutex<Waiting>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn stopped(_: oneshot::error::RecvError) -> LedgerError {
    LedgerError::Database("the runtime is shutting down".to_owned())
}

impl Queue {
    pub(super) fn new(database: Database) -> Arc<Self> {
        Arc::new(Self {
            database: Mutex::new(database),
            waiting: Mutex::default(),
        })
    }

    /// Runs `job` here and now, unless the connection is in use.
    pub(super) fn if_idle<T>(&self, job: impl FnOnce(&Database) -> T) -> Option<T> {
        self.idle().map(|database| job(&database))
    }

    fn idle(&self) -> Option<MutexGuard<'_, Database>> {
        self.database.try_lock().ok()
    }

    /// Runs `job` outside any transaction.
    pub(super) async fn alone<T: Send + 'static>(
        self: &Arc<Self>,
        cost: Cost,
        job: impl FnOnce(&Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if cost == Cost::Instant
            && let Some(database) = self.idle()
        {
            return job(&database);
        }
        let (reply, answer) = oneshot::channel();
        let job: Alone = Box::new(move |database| {
            let _ = reply.send(job(database));
        });
        self.submit(|waiting| waiting.alone.push(job));
        answer.await.map_err(stopped)?
    }

    /// Commits a change, some work, or both.
    pub(super) async fn write(
        self: &Arc<Self>,
        cost: Cost,
        change: Option<Change>,
        work: Option<Work>,
    ) -> Result<WorkResult> {
        // Dropped with this future, which tells the database's thread to undo what nobody awaits.
        let caller = Arc::new(());
        let write = Write {
            change,
            work,
            caller: Arc::downgrade(&caller),
        };
        if cost == Cost::Instant
            && let Some(database) = self.idle()
            && let Some(done) = write::at_once(&database, &write)
        {
            return done;
        }
        let (reply, answer) = oneshot::channel();
        self.submit(|waiting| waiting.writes.push((write, reply)));
        answer.await.map_err(stopped)?
    }

    fn submit(self: &Arc<Self>, add: impl FnOnce(&mut Waiting)) {
        let mut waiting = lock(&self.waiting);
        add(&mut waiting);
        if !waiting.served {
            waiting.served = true;
            let queue = self.clone();
            tokio::task::spawn_blocking(move || while queue.serve() {});
        }
    }

    /// Serves all that waits, and says whether there was anything.
    fn serve(&self) -> bool {
        let Waiting { alone, writes, .. } = {
            let mut waiting = lock(&self.waiting);
            let taken = std::mem::take(&mut *waiting);
            waiting.served = !taken.alone.is_empty() || !taken.writes.is_empty();
            if !waiting.served {
                return false;
            }
            taken
        };
        let (mut writes, replies): (Vec<_>, Vec<_>) = writes.into_iter().unzip();
        let results = {
            let database = lock(&self.database);
            for job in alone {
                job(&database);
            }
            write::all(&database, &mut writes)
        };
        for (reply, result) in replies.into_iter().zip(results) {
            // Whoever has stopped waiting needs no answer.
            let _ = reply.send(result);
        }
        true
    }
}
