//! dryturn's own durable loop.

use std::sync::Arc;

use dryturn_bridge::Endpoints;
use dryturn_hitl::{Session, SessionError, async_trait};
use dryturn_trajectory::{Record, Sight};
use futures_util::FutureExt;

use super::{Abilities, Ability, Findings, Monitor, Opened, Subject, ToolsKnown};
use crate::perturbation::Perturbation;
use crate::world::{SessionFactory, Stage};

/// The suite's agent in the built-in loop, which is the default subject.
pub(crate) struct BuiltIn;

#[async_trait]
impl Subject for BuiltIn {
    fn abilities(&self) -> Abilities {
        Abilities {
            converses: Ability::Yes,
            pauses: Ability::Yes,
            follows_the_clock: Ability::Yes,
            takes_loop_settings: Ability::Yes,
            takes_model_and_tools: Ability::Yes,
            runs_tools: true,
            shows_calls: Ability::Yes,
            shows_a_database: Ability::Yes,
            needs_a_model: true,
            tools_known: ToolsKnown::AtLoad,
            is_outside: false,
        }
    }

    fn serves_routes(&self) -> Ability {
        Ability::Yes
    }

    /// Every call is in the ledger.
    fn sight(&self, _: &Record) -> Sight {
        Sight::Whole
    }

    async fn open(
        &self,
        mut stage: Stage,
        perturbation: Arc<dyn Perturbation>,
    ) -> Result<Opened, SessionError> {
        let mut monitor: Option<Box<dyn Monitor>> = None;
        if stage.world.route_port().is_some() {
            monitor = Some(Box::new(RouteMonitor::start(&mut stage).await?));
        }
        let factory: SessionFactory = Arc::new(|stage| open_loop(stage).boxed());
        let session = perturbation.open_session(stage, factory).await?;
        Ok(Opened { session, monitor })
    }
}

async fn open_loop(stage: Stage) -> Result<Box<dyn Session>, SessionError> {
    Ok(Box::new(stage.open()?))
}

/// Serves the routes that the loop's tools call. They outlive the loop's crashes, as a vendor does.
struct RouteMonitor(Endpoints);

impl RouteMonitor {
    /// Takes the tools that have a route away from the loop, so that its model is not offered them.
    async fn start(stage: &mut Stage) -> Result<Self, SessionError> {
        let endpoints = stage.bridge().serve().await;
        let endpoints = endpoints.map_err(|cause| SessionError::Broken(cause.to_string()))?;
        let mut agent = stage.agent.clone().on_call(endpoints.loop_listener());
        for tool in stage.routes.tools() {
            agent = agent.without_tool(tool);
        }
        stage.agent = agent;
        Ok(Self(endpoints))
    }
}

#[async_trait]
impl Monitor for RouteMonitor {
    async fn close_routes(&self) {
        self.0.close_routes().await;
    }

    fn findings(&self) -> Findings {
        let seen = self.0.findings();
        Findings {
            breaches: seen.breaches,
            fault: seen.faults.into_iter().next(),
            ..Findings::default()
        }
    }

    fn add_calls(&self, record: &mut Record) {
        self.0.add_routed_calls(record);
    }
}
