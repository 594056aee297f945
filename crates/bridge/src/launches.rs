//! Which start of the program is the current one.
//!
//! A program that is killed is started again. Each start is a launch, numbered from 0. The number is
//! in the URL that the program is given, so a late request from a killed launch can be ignored.

use std::sync::OnceLock;

use tokio::sync::watch;

use crate::kill_point::{KillPoint, Occasion};

/// Says of each point whether the program is killed there.
pub(crate) type KillRule = Box<dyn Fn(KillPoint, Occasion) -> bool + Send + Sync>;

/// The launch that made a request is over, so the request gets no response.
pub(crate) struct Killed;

pub(crate) struct Launches {
    /// `None` once the bridge is closed.
    current: watch::Sender<Option<usize>>,
    /// The launch that was current when the bridge was closed.
    last: OnceLock<usize>,
    /// Other programs may outlast the last launch, and are served until this is false.
    are_routes_open: watch::Sender<bool>,
    kills: Option<KillRule>,
}

impl Launches {
    pub(crate) fn new(kills: Option<KillRule>) -> Self {
        Self {
            current: watch::Sender::new(Some(0)),
            last: OnceLock::new(),
            are_routes_open: watch::Sender::new(true),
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
        self.current.send_modify(|current| {
            if let Some(last) = current.take() {
                self.last.get_or_init(|| last);
            }
        });
    }

    /// The launch to which a request at the route port belongs, unless the routes are closed.
    pub(crate) fn of_other_programs(&self) -> Option<usize> {
        if !*self.are_routes_open.borrow() {
            return None;
        }
        self.current().or_else(|| self.last.get().copied())
    }

    pub(crate) fn close_routes(&self) {
        self.are_routes_open.send_replace(false);
    }

    /// Waits until the routes are closed.
    pub(crate) async fn routes_closed(&self) {
        let mut are_open = self.are_routes_open.subscribe();
        // This fails only once the sender is dropped, and `self` holds the sender.
        let _ = are_open.wait_for(|are_open| !are_open).await;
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
