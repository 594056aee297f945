//! Who is waiting for the response to a request.

use axum::response::Response;
use tokio::sync::oneshot;

use super::state::Shared;
use crate::launches::Killed;
use crate::open_streams::OpenStreams;
use crate::recorder::Arrival;

/// The program, as the sender of one request.
pub(super) struct Caller {
    pub(super) launch: usize,
    pub(super) arrival: Arrival,
    /// The replies that were streaming when it arrived.
    pub(super) streams: OpenStreams,
    /// The way back to its connection.
    pub(super) connection: oneshot::Sender<Result<Response, Killed>>,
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

    pub(super) fn has_hung_up(&self) -> bool {
        self.connection.is_closed()
    }
}
