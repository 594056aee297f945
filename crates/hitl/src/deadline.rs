//! Awaiting someone else's code, which may hang or panic.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use dryturn_text::panic_message;
use futures_util::FutureExt;
use tokio::time::Instant;

/// One time limit for several steps, such as a fixture and then a conversation.
#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    began: Instant,
    limit: Duration,
}

/// Why code that was awaited under a [`Deadline`] gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    /// The deadline, of this length, passed.
    #[error("it timed out after {0:?}")]
    TimedOut(Duration),
    /// It panicked, with this message.
    #[error("it panicked: {0}")]
    Panicked(String),
}

impl Deadline {
    /// A deadline that is `limit` from now.
    pub fn after(limit: Duration) -> Self {
        Self {
            began: Instant::now(),
            limit,
        }
    }

    /// How long it is until it passes.
    pub fn left(self) -> Duration {
        self.limit.saturating_sub(self.began.elapsed())
    }

    /// Awaits `code`. It is dropped if the deadline passes, and its panic is caught.
    pub async fn guard<T>(self, code: impl Future<Output = T>) -> Result<T, Stopped> {
        match tokio::time::timeout(self.left(), AssertUnwindSafe(code).catch_unwind()).await {
            Ok(Ok(done)) => Ok(done),
            Ok(Err(panic)) => Err(Stopped::Panicked(panic_message(&*panic))),
            Err(_) => Err(Stopped::TimedOut(self.limit)),
        }
    }
}
