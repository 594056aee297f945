//! The way back to the program from the model endpoint.

use std::io;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use axum::body::Body;
use axum::response::Response;
use dryturn_messages::wire::{RawResponse, ResponseSink};
use tokio::sync::{mpsc, oneshot};

use super::response::with_head;
use super::state::Shared;
use crate::kill_point::{KillPoint, Occasion};
use crate::launches::Killed;
use crate::open_streams::OpenStream;

/// The connection of one request for a reply. A stream goes down it as it arrives, and any other
/// response only once the record has it.
pub(super) struct Downstream<'a> {
    shared: &'a Shared,
    launch: usize,
    /// Which reply of the conversation is asked for, from 1.
    number: usize,
    state: Mutex<State>,
    response: OnceLock<RawResponse>,
}

enum State {
    Waiting(oneshot::Sender<Response>),
    Streaming {
        chunks: mpsc::UnboundedSender<io::Result<String>>,
        _open: OpenStream,
    },
    /// The program has had its response, or was killed before it.
    Over,
}

impl<'a> Downstream<'a> {
    pub(super) fn new(
        shared: &'a Shared,
        launch: usize,
        number: usize,
        connection: oneshot::Sender<Response>,
    ) -> Self {
        Self {
            shared,
            launch,
            number,
            state: Mutex::new(State::Waiting(connection)),
            response: OnceLock::new(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is_streaming(&self) -> bool {
        matches!(*self.state(), State::Streaming { .. })
    }

    /// Takes the program past the kill point before the reply, unless its stream has begun. The
    /// model has seen the request by now, as a real one has when its client dies waiting.
    pub(super) fn pass_kill_point(&self, script_step: Option<usize>) -> Result<(), Killed> {
        if self.is_streaming() {
            return Ok(());
        }
        let number = self.number;
        let launches = &self.shared.launches;
        let occasion = || script_step.map_or(Occasion::InOrder, Occasion::Step);
        launches.pass(self.launch, || KillPoint::BeforeReply { number }, occasion)
    }

    /// Sends `response` whatever a provider has said, or breaks off a stream that has begun.
    pub(super) fn end_with(mut self, response: Response) {
        self.response.take();
        self.end(|| response);
    }

    /// Ends the stream, or else sends the provider's response, or else the one that `own` makes.
    pub(super) fn end(self, own: impl FnOnce() -> Response) {
        let state = std::mem::replace(&mut *self.state(), State::Over);
        // A send fails only if the program has hung up.
        match (state, self.response.into_inner()) {
            (State::Waiting(connection), Some(mut response)) => {
                let body = std::mem::take(&mut response.body);
                let _ = connection.send(with_head(&response, body.into()));
            }
            (State::Waiting(connection), None) => drop(connection.send(own())),
            (State::Streaming { chunks, .. }, None) => {
                let _ = chunks.send(Err(io::Error::other("the stream broke off")));
            }
            (State::Streaming { .. }, Some(_)) | (State::Over, _) => {}
        }
    }
}

impl ResponseSink for Downstream<'_> {
    fn begin_stream(&self, head: &RawResponse) {
        if self.pass_kill_point(None).is_err() {
            return;
        }
        let (chunks, mut received) = mpsc::unbounded_channel();
        let streaming = State::Streaming {
            chunks,
            _open: self.shared.streams().open(),
        };
        if let State::Waiting(connection) = std::mem::replace(&mut *self.state(), streaming) {
            let stream = futures_util::stream::poll_fn(move |context| received.poll_recv(context));
            let _ = connection.send(with_head(head, Body::from_stream(stream)));
        }
    }

    fn write(&self, text: &str) {
        if let State::Streaming { chunks, .. } = &*self.state() {
            // If the program has hung up, the reply is still read to its end, for the record.
            let _ = chunks.send(Ok(text.to_owned()));
        }
    }

    fn finish(&self, response: RawResponse) {
        self.response.get_or_init(|| response);
    }

    fn finished(&self) -> Option<&RawResponse> {
        self.response.get()
    }
}
