//! How long the program takes to start, where its requests show that.

use std::time::{Duration, Instant};

/// The time from each launch to its first request to an endpoint.
#[derive(Default)]
pub(crate) struct StartUp {
    /// When the program was launched, until it is first heard from.
    launched: Option<Instant>,
    total: Duration,
    /// Whether it is a service that has yet to listen.
    pub(crate) is_awaiting_port: bool,
}

impl StartUp {
    /// The program is being launched.
    pub(crate) fn begin(&mut self) {
        self.launched = Some(Instant::now());
    }

    /// The program has made a request, or begun to listen.
    pub(crate) fn end(&mut self) {
        if let Some(launched) = self.launched.take() {
            self.total += launched.elapsed();
        }
    }

    /// The program has answered or paused. If it made no request first, nothing tells its start-up
    /// from its work, so none of that time counts as start-up.
    pub(crate) fn abandon(&mut self) {
        self.launched = None;
    }

    pub(crate) fn total(&self) -> Duration {
        self.total
    }
}
