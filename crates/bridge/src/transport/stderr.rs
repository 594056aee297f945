//! Keeping what the program writes on stderr.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::process::Group;

const KEPT_BYTES: usize = 1 << 20;

/// The last of a program's stderr, over all its launches. Clones share the log.
#[derive(Clone, Default)]
pub(crate) struct StderrLog(Arc<Mutex<Vec<u8>>>);

/// Copies one launch's stderr into the log.
pub(super) struct StderrReader {
    /// `None` once it has been waited for.
    task: Option<JoinHandle<io::Result<()>>>,
    /// Stderr is kept until this is dropped.
    keeping: Option<oneshot::Sender<()>>,
}

impl StderrReader {
    /// Keeps what has been written so far, and drops the rest.
    pub(super) async fn stop(&mut self) {
        self.keeping = None;
        if let Some(task) = self.task.take() {
            let _ = task.await;
        }
    }

    /// Waits for the end of the stderr of `group`, whose first process has exited.
    pub(super) async fn finish(&mut self, group: &mut Group) {
        if let Some(task) = self.task.take() {
            // The log only explains a failure, so a broken pipe here changes nothing.
            let _ = group.read_while_running(async { task.await? }).await;
        }
    }
}

impl StderrLog {
    /// Begins to add what comes through `pipe`.
    pub(super) fn read(self, pipe: ChildStderr) -> StderrReader {
        let (keeping, stop) = oneshot::channel();
        StderrReader {
            task: Some(tokio::spawn(self.collect(pipe, stop))),
            keeping: Some(keeping),
        }
    }

    /// Adds all that comes through `pipe`, until it is closed or `stop` is heard.
    pub(crate) async fn collect(
        self,
        mut pipe: ChildStderr,
        mut stop: oneshot::Receiver<()>,
    ) -> io::Result<()> {
        let mut chunk = Vec::with_capacity(8192);
        loop {
            let count = tokio::select! {
                // What was written before the stop is kept.
                biased;
                count = pipe.read_buf(&mut chunk) => count?,
                _ = &mut stop => break,
            };
            if count == 0 {
                return Ok(());
            }
            let mut bytes = self.bytes();
            bytes.append(&mut chunk);
            if bytes.len() > 2 * KEPT_BYTES {
                // The cut is marked, so that what is left of a secret there can be found.
                bytes.splice(..KEPT_BYTES, "…".bytes());
            }
        }
        // The program would block on a full pipe, and die on a closed one.
        tokio::spawn(async move { tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await });
        Ok(())
    }

    /// The log as text.
    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }

    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
