//! What all outside agents share: they get their model and their tools from the bridge.

use std::io;
use std::sync::Arc;

use dryturn_bridge::{Background, Bridge, OutsideSession};
use dryturn_hitl::{SessionError, async_trait};

use super::{Abilities, Ability, Findings, Monitor, Opened, ToolsKnown};
use crate::perturbation::Perturbation;
use crate::world::Stage;

/// Those of an outside agent that can take turns and pause.
pub(super) const ABILITIES: Abilities = Abilities {
    converses: Ability::Yes,
    pauses: Ability::Yes,
    follows_the_clock: Ability::No("`wait` cannot move the clock of an outside agent"),
    takes_loop_settings: Ability::No(
        "`instructions` and `max_steps` cannot reach an outside agent; set them in its own code",
    ),
    takes_model_and_tools: Ability::Yes,
    runs_tools: true,
    shows_calls: Ability::Yes,
    shows_a_database: Ability::Yes,
    needs_a_model: false,
    tools_known: ToolsKnown::AfterTheRun,
    is_outside: true,
};

pub(super) fn verify_background(replies: &[Background]) -> Result<(), String> {
    if replies.iter().any(|reply| reply.when.trim().is_empty()) {
        let why = "a background reply's `when` is blank, and would fit every request";
        return Err(why.to_owned());
    }
    Ok(())
}

/// Sets up the bridge for one run, and has `start` open a session on it.
pub(super) async fn open<F: Future<Output = io::Result<OutsideSession>>>(
    stage: Stage,
    perturbation: Arc<dyn Perturbation>,
    background: &[Background],
    start: impl FnOnce(Bridge) -> F,
) -> Result<Opened, SessionError> {
    let mut bridge = stage.bridge();
    let has_model = stage.has_model;
    if has_model {
        bridge = bridge.model(stage.model);
    }
    for reply in background {
        bridge = bridge.background(reply.clone());
    }
    let session = start(perturbation.wrap_bridge(bridge)).await;
    let session = session.map_err(|cause| SessionError::Broken(cause.to_string()))?;
    let monitor = EndpointMonitor {
        endpoints: session.monitor(),
        has_model,
    };
    Ok(Opened {
        session: Box::new(session),
        monitor: Some(Box::new(monitor)),
    })
}

/// What the endpoints have seen of an agent.
struct EndpointMonitor {
    endpoints: dryturn_bridge::Monitor,
    has_model: bool,
}

#[async_trait]
impl Monitor for EndpointMonitor {
    async fn close_routes(&self) {
        self.endpoints.close_routes().await;
    }

    fn findings(&self) -> Findings {
        let seen = self.endpoints.findings();
        // A request that was refused or that failed has no reply, and was made all the same.
        let answered = seen.replies + seen.injected_faults;
        let asked = answered > 0 || !seen.faults.is_empty() || !seen.breaches.is_empty();
        Findings {
            breaches: seen.breaches,
            fault: seen.faults.into_iter().next(),
            ignored_the_model: self.has_model && !asked,
            uptake: None,
            named: seen.named,
            offered: seen.offered,
            stderr: seen.stderr,
        }
    }
}
