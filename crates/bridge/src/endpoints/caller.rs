//! Who is waiting for the response to a request.

use axum::response::Response;
use tokio::sync::{oneshot, watch};

use super::state::Shared;
use crate::kill_point::{KillPoint, Occasion};
use crate::launches::{Killed, Launches};
use crate::open_streams::OpenStreams;
use crate::recorder::Arrival;

/// Which program sent a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sender {
    Agent,
    /// A tool or a server, at the route port. It lives on when the agent is killed.
    OtherProgram,
}

/// The sender of one request.
pub(super) struct Caller {
    pub(super) sender: Sender,
    pub(super) launch: usize,
    pub(super) arrival: Arrival,
    /// The replies that were streaming when it arrived.
    pub(super) streams: OpenStreams,
    /// The way back to its connection.
    pub(super) connection: oneshot::Sender<Result<Response, Killed>>,
    pub(super) hang_up: HangUp,
}

/// Tells when the sender of a request stops waiting for its response.
#[derive(Clone)]
pub(super) struct HangUp(watch::Receiver<()>);

impl HangUp {
    /// It happens when the first of these is dropped.
    pub(super) fn on_drop() -> (impl Send, Self) {
        let (waiting, hang_up) = watch::channel(());
        (waiting, Self(hang_up))
    }

    pub(super) async fn happened(&mut self) {
        // Nothing is ever sent, so this ends only when the sender is dropped.
        let _ = self.0.changed().await;
    }
}

impl Caller {
    /// When a call counts as having come. It may be one that a stream asks for, so it waits for those.
    pub(super) async fn arrival_after_streams(&self, shared: &Shared) -> Arrival {
        if self.streams.is_empty() {
            return self.arrival;
        }
        self.streams.ended().await;
        shared.recorder().arrival()
    }

    pub(super) fn require_alive(&self, launches: &Launches) -> Result<(), Killed> {
        match self.sender {
            Sender::Agent => launches.require_current(self.launch),
            Sender::OtherProgram => launches.of_other_programs().map(drop).ok_or(Killed),
        }
    }

    /// Waits until its calls are no longer served.
    pub(super) async fn shut_out(&self, launches: &Launches) {
        match self.sender {
            Sender::Agent => launches.closed().await,
            Sender::OtherProgram => launches.routes_closed().await,
        }
    }

    /// Takes it past a kill point, which only the agent has.
    pub(super) fn pass(
        &self,
        launches: &Launches,
        point: impl FnOnce() -> KillPoint,
        occasion: impl FnOnce() -> Occasion,
    ) -> Result<(), Killed> {
        match self.sender {
            Sender::Agent => launches.pass(self.launch, point, occasion),
            Sender::OtherProgram => self.require_alive(launches),
        }
    }

    pub(super) fn has_hung_up(&self) -> bool {
        self.connection.is_closed()
    }
}
