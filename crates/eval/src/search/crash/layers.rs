//! The crash injector as a perturbation.

use std::sync::Arc;

use dryturn_bridge::Bridge;
use dryturn_hitl::{Session, SessionError, async_trait};

use super::arguments::mask_folder;
use super::injector::CrashInjector;
use super::recovery::RecoveringSession;
use crate::perturbation::Perturbation;
use crate::world::{SessionFactory, Stage};

#[async_trait]
impl Perturbation for CrashInjector {
    fn wrap_stage(self: Arc<Self>, mut stage: Stage) -> Stage {
        if let Some(script) = &stage.script {
            self.report_crashes_to(script.clone());
        }
        let world = stage.world.clone();
        stage.agent = stage.agent.watch(move |tool, arguments| {
            let mut arguments = arguments.clone();
            if let Some(folder) = world.dir_if_made() {
                mask_folder(&mut arguments, &folder);
            }
            self.count_effect(tool, arguments);
        });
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
