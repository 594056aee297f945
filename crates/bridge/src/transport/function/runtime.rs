//! The runtime that one launch of a function has to itself.
//!
//! It stands in for a process. To shut it down drops every task that the function has spawned, and
//! code that blocks its thread holds up no other run.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

/// With one worker, no task is polled once another has been dropped in a shutdown. So none can take
/// a crash for a signal to tidy up.
const WORKERS: usize = 1;
/// As much as a program's main thread has. An agent's futures are large in a debug build.
const STACK_BYTES: usize = 8 << 20;

pub(super) struct OwnRuntime {
    /// `None` once it is being shut down.
    runtime: Option<Runtime>,
    handle: Handle,
    /// The worker, and one for each blocking task.
    threads: Arc<AtomicUsize>,
}

impl OwnRuntime {
    pub(super) fn start() -> io::Result<Self> {
        let threads = Arc::new(AtomicUsize::new(0));
        let on_start = threads.clone();
        let on_stop = threads.clone();
        let runtime = Builder::new_multi_thread()
            .worker_threads(WORKERS)
            .thread_name("agent")
            .thread_stack_size(STACK_BYTES)
            .thread_keep_alive(Duration::ZERO)
            .on_thread_start(move || {
                on_start.fetch_add(1, Ordering::SeqCst);
            })
            .on_thread_stop(move || {
                on_stop.fetch_sub(1, Ordering::SeqCst);
            })
            .enable_all()
            .build()?;
        Ok(Self {
            handle: runtime.handle().clone(),
            runtime: Some(runtime),
            threads,
        })
    }

    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) -> AbortHandle {
        self.handle.spawn(task).abort_handle()
    }

    /// How many of its tasks have not ended, blocking ones included.
    pub(super) fn tasks(&self) -> usize {
        let blocking = self.threads.load(Ordering::SeqCst).saturating_sub(WORKERS);
        blocking + self.handle.metrics().num_alive_tasks()
    }

    /// Drops its tasks, and waits for the code that is blocking, which cannot be stopped.
    pub(super) async fn shut_down(mut self) {
        let runtime = self.runtime.take();
        let (done, is_done) = oneshot::channel::<()>();
        // A blocking task of the caller's runtime would keep that from ending if this one never does.
        std::thread::spawn(move || {
            drop(runtime);
            drop(done);
        });
        let _ = is_done.await;
    }
}

impl Drop for OwnRuntime {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
