//! Where the ledger gets the time.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use dryturn_trajectory::Timestamp;

/// A source of the time. Any `Fn() -> Timestamp` is one.
pub trait Clock: Send + Sync {
    /// The time now.
    fn now(&self) -> Timestamp;
}

impl<F: Fn() -> Timestamp + Send + Sync> Clock for F {
    fn now(&self) -> Timestamp {
        self()
    }
}

/// A clock that moves only when told to. It starts at 2026-01-01T00:00:00Z.
#[derive(Debug)]
pub struct ManualClock(AtomicI64);

impl ManualClock {
    /// Moves the clock forward.
    pub fn advance(&self, duration: Duration) {
        self.0.update(Ordering::SeqCst, Ordering::SeqCst, |now| {
            (Timestamp(now) + duration).0
        });
    }
}

impl Default for ManualClock {
    fn default() -> Self {
        Self(AtomicI64::new(1_767_225_600_000))
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Timestamp {
        Timestamp(self.0.load(Ordering::SeqCst))
    }
}
