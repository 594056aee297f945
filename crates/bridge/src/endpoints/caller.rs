//! Who is waiting for the response to a request.

use axum::response::Response;
use tokio::sync::oneshot;

use crate::launches::Killed;
use crate::recorder::Arrival;

/// The program, as the sender of one request.
pub(super) struct Caller {
    pub(super) launch: usize,
    pub(super) arrival: Arrival,
    /// The way back to its connection.
    pub(super) connection: oneshot::Sender<Result<Response, Killed>>,
}

impl Caller {
    pub(super) fn has_hung_up(&self) -> bool {
        self.connection.is_closed()
    }
}
