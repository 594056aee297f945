//! Whether the endpoints are being used.

use std::time::Duration;

use tokio::sync::watch;

/// Counts the requests that are being served.
#[derive(Default)]
pub(crate) struct Activity(watch::Sender<usize>);

/// A request counts until this is dropped.
pub(crate) struct Serving<'a>(&'a Activity);

impl Activity {
    pub(crate) fn begin(&self) -> Serving<'_> {
        self.0.send_modify(|count| *count += 1);
        Serving(self)
    }

    /// Waits until no request has been served for `quiet`, and `is_busy` is false. Only a request
    /// may change what `is_busy` says.
    pub(crate) async fn wait_for_quiet(&self, quiet: Duration, is_busy: impl Fn() -> bool) {
        let mut count = self.0.subscribe();
        loop {
            let is_serving = *count.borrow_and_update() > 0;
            if is_serving || is_busy() {
                // This fails only once the sender is dropped, and `self` holds the sender.
                let _ = count.changed().await;
            } else if tokio::time::timeout(quiet, count.changed()).await.is_err() {
                return;
            }
        }
    }
}

impl Drop for Serving<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|count| *count -= 1);
    }
}
