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
    fn wrap_stage(self: Arc<Self>, stage: Stage) -> Stage {
        if let Some(script) = &stage.script {
            self.report_crashes_to(script.clone());
        }
        self.log().routes = stage.routes.clone();
        self.counter.clone().wrap_stage(stage)
    }

    fn wrap_bridge(self: Arc<Self>, bridge: Bridge) -> Bridge {
        let counted = self.counter.clone().wrap_bridge(bridge);
        counted.kill_on(move |point, occasion| self.kills_at(point, occasion))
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
