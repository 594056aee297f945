//! Waiting for a service that was started for the session: until it listens, and until it is done.
//!
//! A function whose tasks never end is left to settle in the same way.

use std::time::Duration;

use super::OutsideSession;
use crate::endpoints::Shared;
use crate::findings::Fault;
use crate::transport::Child;

/// How long a service has to finish its work and end, once it has been asked to.
const TIME_TO_END: Duration = Duration::from_secs(10);

/// Waits until `child` can be given an input.
pub(super) async fn wait_until_ready(shared: &Shared, child: &mut Child) -> Result<(), String> {
    if let Child::Http(launch) = child
        && launch.is_starting()
    {
        shared.start_up().is_awaiting_port = true;
        let listening = launch.wait_until_listening().await;
        shared.start_up().is_awaiting_port = false;
        listening?;
        shared.start_up().end();
    }
    Ok(())
}

impl OutsideSession {
    /// Lets the service finish what it does after its last reply. If it is killed in that work it
    /// is started again, with no input, since it may take the work up from a queue of its own.
    pub(super) async fn let_service_end(&mut self, settle: Duration) -> Result<(), Fault> {
        let shared = self.endpoints.shared.clone();
        while let Some(launch) = shared.launches.current() {
            let child = self
                .child(launch, None)
                .await
                .map_err(Fault::NotRestarted)?;
            tokio::select! {
                biased;
                () = shared.launches.ended(launch) => {}
                ended = wind_down(&shared, child, launch, settle) => return ended,
            }
        }
        Ok(())
    }
}

/// Most servers drop their background work when they are asked to end, so it must be quiet first.
async fn wind_down(
    shared: &Shared,
    child: &mut Child,
    launch: usize,
    settle: Duration,
) -> Result<(), Fault> {
    let ready = wait_until_ready(shared, child).await;
    ready.map_err(Fault::NotRestarted)?;
    let is_in_a_tool = || shared.recorder().has_open_body(launch);
    let quiet = shared.activity.wait_for_quiet(settle, is_in_a_tool);
    if let Child::Http(service) = child {
        tokio::select! {
            biased;
            how = service.exit() => return Err(Fault::EndedByItself(how)),
            () = quiet => {}
        }
    } else {
        quiet.await;
    }
    let ending = tokio::time::timeout(TIME_TO_END, child.let_end()).await;
    ending.map_err(|_| Fault::StillWorking(TIME_TO_END))?;
    shared.wait_for_requests().await;
    Ok(())
}
