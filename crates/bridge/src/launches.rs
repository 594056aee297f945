//! Which start of the program is the current one.
//!
//! A program that is killed is started again. Each start is a launch, numbered from 0. The number is
//! in the URL that the program is given, so a late request from a killed launch can be ignored.

use tokio::sync::watch;

use crate::kill_point::{KillPoint, Occasion};

/// Says of each point whether the program is killed there.
pub(crate) type KillRule = Box<dyn Fn(KillPoint, Occasion) -> bool + Send + Sync>;

/// The launch that made a request is over, so the request gets no response.
pub(crate) struct Killed;

pub(crate) struct Launches {
    /// `None` once the bridge is closed.
    current: watch::Sender<Option<usize>>,
    kills: Option<KillRule>,
}

impl Launches {
    pub(crate) fn new(kills: Option<KillRule>) -> Self {
        Self {
            current: watch::Sender::new(Some(0)),
            kills,
        }
    }

    /// The launch whose requests are served, unless the bridge is closed.
    pub(crate) fn current(&self) -> Option<usize> {
        *self.current.borrow()
    }

    pub(crate) fn require_current(&self, launch: usize) -> Result<(), Killed> {
        if self.current() == Some(launch) {
            Ok(())
        } else {
            Err(Killed)
        }
    }

    /// Takes `launch` past a kill point, unless it is killed there or is over already.
    pub(crate) fn pass(
        &self,
        launch: usize,
        point: impl FnOnce() -> KillPoint,
        occasion: impl FnOnce() -> Occasion,
    ) -> Result<(), Killed> {
        if let Some(kills) = &self.kills {
            self.current.send_if_modified(|current| {
                let killed = *current == Some(launch) && kills(point(), occasion());
                if killed {
                    *current = Some(launch + 1);
                }
                killed
            });
        }
        self.require_current(launch)
    }

    /// Ends the current launch, and begins the next.
    pub(crate) fn restart(&self) {
        self.current
            .send_modify(|current| *current = current.map(|launch| launch + 1));
    }

    /// Ends the current launch, with none to follow it.
    pub(crate) fn close(&self) {
        self.current.send_replace(None);
    }

    /// Waits until `launch` is over.
    pub(crate) async fn ended(&self, launch: usize) {
        self.wait_for(|current| *current != Some(launch)).await;
    }

    /// Waits until the bridge is closed.
    pub(crate) async fn closed(&self) {
        self.wait_for(Option::is_none).await;
    }

    async fn wait_for(&self, condition: impl FnMut(&Option<usize>) -> bool) {
        // This fails only once the sender is dropped, and `self` holds the sender.
        let _ = self.current.subscribe().wait_for(condition).await;
    }
}
