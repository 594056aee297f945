//! The crash injector as a perturbation.

use std::sync::Arc;

use dryturn_bridge::Bridge;
use dryturn_hitl::{Session, SessionError, async_trait};

use super::injector::CrashInjector;
use super::recovery::RecoveringSession;
use crate::perturbation::Perturbation;
use crate::world::{SessionFactory, Stage};

#[async_trait]
impl Perturbation for CrashInjector {
    fn wrap_stage(self: Arc<Self>, mut stage: Stage) -> Stage {
        stage.agent = stage
            .agent
            .watch(Arc::new(move |tool| self.count_effect(tool)));
        stage
    }

    fn wrap_bridge(self: Arc<Self>, bridge: Bridge) -> Bridge {
        bridge.kill_at(move |point| self.crashes_at(point.into()))
    }

    async fn open_session(
        self: Arc<Self>,
        stage: Stage,
        factory: SessionFactory,
    ) -> Result<Box<dyn Session>, SessionError> {
        Ok(Box::new(
            RecoveringSession::open(stage, factory, self).await?,
        ))
    }
}
