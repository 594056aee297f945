//! Any [`Session`], made by the user's function.

use std::sync::{Arc, Mutex};

use dryturn_agent::Agent;
use dryturn_hitl::{Session, SessionError, async_trait};
use dryturn_trajectory::{Record, Sight};
use futures_util::FutureExt;

use super::{Abilities, Ability, Findings, Monitor, Opened, Subject, ToolsKnown, Uptake};
use crate::perturbation::Perturbation;
use crate::sync::lock;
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
            pauses: Ability::Yes,
            follows_the_clock: Ability::Yes,
            takes_loop_settings: Ability::Yes,
            takes_model_and_tools: Ability::Yes,
            runs_tools: true,
            shows_calls: Ability::Yes,
            shows_a_database: Ability::Yes,
            needs_a_model: true,
            tools_known: ToolsKnown::WhenOpened,
            is_outside: false,
        }
    }

    /// A session's record says how much of its calls it shows.
    fn sight(&self, record: &Record) -> Sight {
        record.trajectory.sight.clone()
    }

    async fn open(
        &self,
        mut stage: Stage,
        perturbation: Arc<dyn Perturbation>,
    ) -> Result<Opened, SessionError> {
        let monitor = UptakeMonitor::default();
        stage.agent = monitor.watch(stage.agent);
        let session = perturbation.open_session(stage, self.0.clone()).await?;
        Ok(Opened {
            session,
            monitor: Some(Box::new(monitor)),
        })
    }
}

/// Sees what a session makes of the agent that its factory was handed.
#[derive(Default)]
struct UptakeMonitor(Arc<Mutex<Uptake>>);

impl UptakeMonitor {
    fn watch(&self, agent: Agent) -> Agent {
        let of_uses = self.0.clone();
        let of_tools = self.0.clone();
        agent
            .on_use(Arc::new(move |used| {
                lock(&of_uses).uses.insert(used);
            }))
            .watch(move |tool, _| {
                lock(&of_tools).tools_run.insert(tool.to_owned());
            })
    }
}

impl Monitor for UptakeMonitor {
    fn findings(&self) -> Findings {
        Findings {
            uptake: Some(lock(&self.0).clone()),
            ..Findings::default()
        }
    }
}
