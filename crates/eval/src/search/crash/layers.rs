//! The crash injector as a perturbation.

use std::sync::{Arc, Weak};

use dryturn_bridge::{BodyEvent, Bridge};
use dryturn_hitl::{Session, SessionError, async_trait};
use serde_json::Value;

use super::arguments::mask_folder;
use super::injector::CrashInjector;
use super::recovery::RecoveringSession;
use crate::perturbation::Perturbation;
use crate::world::{SessionFactory, Stage};

impl CrashInjector {
    /// `arguments` with the run's own folder masked, as it differs between any two runs.
    fn without_folder(&self, arguments: &Value) -> Value {
        let mut arguments = arguments.clone();
        if let Some(world) = self.world.get().and_then(Weak::upgrade)
            && let Some(folder) = world.dir_if_made()
        {
            mask_folder(&mut arguments, &folder);
        }
        arguments
    }
}

#[async_trait]
impl Perturbation for CrashInjector {
    fn wrap_stage(self: Arc<Self>, mut stage: Stage) -> Stage {
        if let Some(script) = &stage.script {
            self.report_crashes_to(script.clone());
        }
        self.world.get_or_init(|| Arc::downgrade(&stage.world));
        self.log().routes = stage.routes.clone();
        stage.agent = stage.agent.watch(move |tool, arguments| {
            self.count_effect(tool, self.without_folder(arguments));
        });
        stage
    }

    fn wrap_bridge(self: Arc<Self>, bridge: Bridge) -> Bridge {
        let injector = self.clone();
        bridge
            .kill_on(move |point, occasion| injector.kills_at(point, occasion))
            .watch_bodies(move |event, tool, arguments| {
                let arguments = self.without_folder(arguments);
                self.log().own_tools.insert(tool.to_owned());
                match event {
                    BodyEvent::Started => self.count_effect(tool, arguments),
                    BodyEvent::Stubbed => {}
                    BodyEvent::RepeatChangedTables => {
                        self.log().changed_by_repeats.insert(tool.to_owned());
                    }
                    BodyEvent::Paused => self.uncount_paused(tool, &arguments),
                }
            })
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
