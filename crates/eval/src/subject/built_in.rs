//! dryturn's own durable loop.

use std::sync::Arc;

use dryturn_hitl::{Session, SessionError, async_trait};
use dryturn_trajectory::{Record, Sight};
use futures_util::FutureExt;

use super::{Abilities, Ability, Opened, Subject, ToolsKnown};
use crate::perturbation::Perturbation;
use crate::world::{SessionFactory, Stage};

/// The suite's agent in the built-in loop, which is the default subject.
pub(crate) struct BuiltIn;

#[async_trait]
impl Subject for BuiltIn {
    fn abilities(&self) -> Abilities {
        Abilities {
            converses: Ability::Yes,
            follows_the_clock: Ability::Yes,
            takes_loop_settings: Ability::Yes,
            runs_tools: true,
            shows_a_database: Ability::Yes,
            needs_a_model: true,
            tools_known: ToolsKnown::AtLoad,
            is_a_program: false,
        }
    }

    /// Every call is in the ledger.
    fn sight(&self, _: &Record) -> Sight {
        Sight::Whole
    }

    async fn open(
        &self,
        stage: Stage,
        perturbation: Arc<dyn Perturbation>,
    ) -> Result<Opened, SessionError> {
        let factory: SessionFactory = Arc::new(|stage| open_loop(stage).boxed());
        Ok(perturbation.open_session(stage, factory).await?.into())
    }
}

async fn open_loop(stage: Stage) -> Result<Box<dyn Session>, SessionError> {
    Ok(Box::new(stage.open()?))
}
