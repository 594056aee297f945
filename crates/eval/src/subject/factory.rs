//! Any [`Session`], made by the user's function.

use std::sync::Arc;

use dryturn_hitl::{Session, SessionError, async_trait};
use futures_util::FutureExt;

use super::{Abilities, Ability, Opened, Subject, ToolsKnown};
use crate::perturbation::Perturbation;
use crate::world::{SessionFactory, Stage};

/// The sessions that a suite's own function makes.
pub(crate) struct Factory(SessionFactory);

impl Factory {
    pub(crate) fn new<S, F>(make: impl Fn(Stage) -> F + Send + Sync + 'static) -> Self
    where
        S: Session + 'static,
        F: Future<Output = Result<S, SessionError>> + Send + 'static,
    {
        Self(Arc::new(move |stage| {
            let making = make(stage);
            async move { Ok(Box::new(making.await?) as Box<dyn Session>) }.boxed()
        }))
    }
}

#[async_trait]
impl Subject for Factory {
    fn abilities(&self) -> Abilities {
        Abilities {
            converses: Ability::Yes,
            follows_the_clock: Ability::Yes,
            needs_a_model: true,
            tools_known: ToolsKnown::WhenOpened,
            is_a_program: false,
        }
    }

    async fn open(
        &self,
        stage: Stage,
        perturbation: Arc<dyn Perturbation>,
    ) -> Result<Opened, SessionError> {
        Ok(perturbation
            .open_session(stage, self.0.clone())
            .await?
            .into())
    }
}
