//! A service that is running already, and shows nothing but its answers.

use std::sync::Arc;

use dryturn_bridge::{Bridge, Service};
use dryturn_hitl::{Session, SessionError, async_trait};
use dryturn_trajectory::{Record, Sight};
use uuid::Uuid;

use super::{Abilities, Ability, HttpAgent, Opened, Subject, ToolsKnown};
use crate::perturbation::Perturbation;
use crate::world::Stage;

const ONLY_ANSWERS: Ability = Ability::No(
    "a service that is already running shows only its answers, and not its calls, pauses, usage \
     or database; check its answers, or have dryturn start it with `run`",
);

pub(crate) struct RunningService(pub(crate) HttpAgent);

#[async_trait]
impl Subject for RunningService {
    fn abilities(&self) -> Abilities {
        let converses = if self.0.names_the_conversation() {
            Ability::Yes
        } else {
            Ability::No(
                "several inputs need `${CONVERSATION}` in `body`, `url` or `headers`, so that the \
                 service can tell this run's turns from others",
            )
        };
        Abilities {
            converses,
            pauses: ONLY_ANSWERS,
            follows_the_clock: ONLY_ANSWERS,
            takes_loop_settings: Ability::No(
                "`instructions` and `max_steps` cannot reach a service; set them in its own code",
            ),
            takes_model_and_tools: Ability::No(
                "a service that is already running keeps its own model and its real tools, so \
                 `script`, `mode`, `tools`, `mcp` and `crash` can take no effect, even where they \
                 are inherited; remove them, or have dryturn start it with `run`",
            ),
            runs_tools: false,
            shows_calls: ONLY_ANSWERS,
            shows_a_database: ONLY_ANSWERS,
            needs_a_model: false,
            tools_known: ToolsKnown::AfterTheRun,
            is_outside: false,
        }
    }

    fn sight(&self, _: &Record) -> Sight {
        Sight::Answers
    }

    fn verify(&self) -> Result<(), String> {
        self.0.verify_running().map(drop)
    }

    fn is_remote(&self) -> bool {
        !self
            .0
            .verify_running()
            .is_ok_and(|request| request.is_loopback())
    }

    fn description(&self) -> String {
        format!("{:?}", self.0)
    }

    fn outside_values(&self) -> Vec<String> {
        self.0.outside_values()
    }

    async fn open(&self, stage: Stage, _: Arc<dyn Perturbation>) -> Result<Opened, SessionError> {
        let Stage { world, agent, .. } = stage;
        let fill =
            |template: &str, variables: &[(&str, &str)]| world.fill_with(template, variables);
        let request = self.0.request(Uuid::new_v4(), &[], fill);
        let service = Service::running(request.map_err(SessionError::Broken)?);
        let session = Bridge::new(agent, world.ledger())
            .open_service(service)
            .await
            .map_err(|cause| SessionError::Broken(cause.to_string()))?;
        let session: Box<dyn Session> = Box::new(session);
        Ok(session.into())
    }
}
