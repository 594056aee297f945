//! The replies that are on their way to the program, and not yet in the record.
//!
//! A program may act on a call before the stream that carries it has ended. What it does then waits
//! for that end, so that the record has the reply first.

use tokio::sync::watch;

/// The streams that were open at some moment.
#[derive(Clone, Default)]
pub(crate) struct OpenStreams(Vec<watch::Receiver<()>>);

/// Keeps a stream open until it is dropped.
pub(crate) struct OpenStream {
    _sender: watch::Sender<()>,
}

impl OpenStreams {
    pub(crate) fn open(&mut self) -> OpenStream {
        let (sender, receiver) = watch::channel(());
        self.0.push(receiver);
        OpenStream { _sender: sender }
    }

    /// Those that have not ended by now.
    pub(crate) fn still_open(&mut self) -> Self {
        self.0.retain(|stream| stream.has_changed().is_ok());
        self.clone()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Waits until they have all ended.
    pub(crate) async fn ended(&self) {
        for stream in &self.0 {
            // Nothing is ever sent, so this returns when the sender is dropped.
            let _ = stream.clone().changed().await;
        }
    }
}
