//! Keeping what the program writes on stderr.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use dryturn_model::redact;
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;

const KEPT_BYTES: usize = 1 << 20;

/// The last of a program's stderr, over all its launches. Clones share the log.
#[derive(Clone, Default)]
pub(crate) struct StderrLog(Arc<Mutex<Vec<u8>>>);

impl StderrLog {
    /// Adds all that comes through `pipe`, until it is closed.
    pub(super) async fn collect(self, mut pipe: ChildStderr) -> io::Result<()> {
        let mut chunk = Vec::with_capacity(8192);
        while pipe.read_buf(&mut chunk).await? > 0 {
            let mut bytes = self.bytes();
            bytes.append(&mut chunk);
            if bytes.len() > 2 * KEPT_BYTES {
                bytes.drain(..KEPT_BYTES);
            }
        }
        Ok(())
    }

    /// The log as text, with keys removed.
    pub(crate) fn text(&self) -> String {
        redact(String::from_utf8_lossy(&self.bytes()).into_owned())
    }

    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
