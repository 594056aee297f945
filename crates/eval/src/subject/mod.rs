//! What is under test. Each kind is one file that implements [`Subject`].

mod bridged;
mod built_in;
mod factory;
mod http;
mod in_process;
mod log;
mod program;
mod python;
mod running_service;

use std::collections::BTreeSet;
use std::sync::Arc;

use dryturn_agent::AgentUse;
use dryturn_bridge::{Breach, Fault, NamedTool};
use dryturn_hitl::{Session, SessionError, async_trait};
use dryturn_trajectory::{Record, Sight};

pub(crate) use built_in::BuiltIn;
pub(crate) use factory::Factory;
pub use http::HttpAgent;
pub use in_process::InProcess;
pub(crate) use log::Log;
pub use program::Outside;
pub use python::PythonAgent;
pub(crate) use running_service::RunningService;

use crate::perturbation::Perturbation;
use crate::world::Stage;

/// Something that can be put under a scenario.
#[async_trait]
pub(crate) trait Subject: Send + Sync {
    /// What scenarios may ask of it.
    fn abilities(&self) -> Abilities;

    /// How much of its calls a run of it can show, given the record that its session gave. Checks
    /// on calls cannot tell beyond this.
    fn sight(&self, record: &Record) -> Sight;

    /// Checks its own settings.
    fn verify(&self) -> Result<(), String> {
        Ok(())
    }

    /// Whether it says that a tool which it runs itself may act twice without harm.
    fn is_harmless_to_repeat(&self, _tool: &str) -> bool {
        false
    }

    /// Whether it serves the stage's routes, and puts their calls in its record.
    fn serves_routes(&self) -> Ability {
        Ability::No(
            "a `route` is served only to the built-in loop's tools, or to an agent that dryturn starts",
        )
    }

    /// Its own settings, as text to be hashed.
    fn description(&self) -> String {
        String::new()
    }

    /// What its settings take from dryturn's environment, as text to be hashed.
    fn outside_values(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether dryturn starts it as a process, which gets the scenario's `env`.
    fn is_a_program(&self) -> bool {
        false
    }

    /// What to add to the last error of a run that showed too little, if it knows how to show more.
    fn remedy(&self, _record: &Record, _findings: &Findings) -> Option<String> {
        None
    }

    /// Whether it is on another machine, which an offline run must not reach.
    fn is_remote(&self) -> bool {
        false
    }

    /// Starts it for one run.
    async fn open(
        &self,
        stage: Stage,
        perturbation: Arc<dyn Perturbation>,
    ) -> Result<Opened, SessionError>;
}

/// What scenarios may ask of a subject. One that asks for more is refused when it is loaded.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    /// Several inputs.
    pub(crate) converses: Ability,
    /// Decisions on pauses.
    pub(crate) pauses: Ability,
    /// Reading the time from the run's clock, which `wait` moves.
    pub(crate) follows_the_clock: Ability,
    /// `instructions` and `max_steps`. Inherited ones apply only where they can.
    pub(crate) takes_loop_settings: Ability,
    /// Using the run's model and tools, which can then be scripted, stubbed, gated and crashed.
    pub(crate) takes_model_and_tools: Ability,
    /// Running tools, as opposed to only naming them.
    pub(crate) runs_tools: bool,
    /// Ever showing more than its answers.
    pub(crate) shows_calls: Ability,
    /// Leaving its effects in the run's database, where `sql` looks.
    pub(crate) shows_a_database: Ability,
    /// Whether it cannot do without a script or a real model.
    pub(crate) needs_a_model: bool,
    /// When the names of its tools are known.
    pub(crate) tools_known: ToolsKnown,
    /// Whether it has a loop and a model client of its own, and is seen through the bridge. It may
    /// open the run's folder and ledger.
    pub(crate) is_outside: bool,
}

/// Whether a subject can do something.
#[derive(Clone, Copy)]
pub(crate) enum Ability {
    Yes,
    /// With the message for a scenario that asks for it.
    No(&'static str),
}

impl Ability {
    /// Fails with its message if it is lacking.
    pub(crate) fn require(self) -> Result<(), String> {
        match self {
            Self::Yes => Ok(()),
            Self::No(why) => Err(why.to_owned()),
        }
    }
}

/// When the names in checks and decisions can be held against a subject's tools.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ToolsKnown {
    /// They are the agent's tools.
    AtLoad,
    /// [`Session::tools`] gives them, or nothing does.
    WhenOpened,
    /// The record gives them.
    AfterTheRun,
}

/// A subject that has been started.
pub(crate) struct Opened {
    pub(crate) session: Box<dyn Session>,
    /// It has one if it is watched from outside.
    pub(crate) monitor: Option<Box<dyn Monitor>>,
}

impl From<Box<dyn Session>> for Opened {
    fn from(session: Box<dyn Session>) -> Self {
        Self {
            session,
            monitor: None,
        }
    }
}

/// Watches a subject from outside, and outlives its session.
#[async_trait]
pub(crate) trait Monitor: Send + Sync {
    fn findings(&self) -> Findings;

    /// Stops serving routes, once the calls that have arrived there are over.
    async fn close_routes(&self) {}

    /// Adds the calls that it has seen and the session has not.
    fn add_calls(&self, _record: &mut Record) {}
}

/// What was seen of a subject that bears on a run whatever its checks say.
#[derive(Default)]
pub(crate) struct Findings {
    /// The rules that it broke.
    pub(crate) breaches: Vec<Breach>,
    /// The first thing that went wrong on our side of it.
    pub(crate) fault: Option<Fault>,
    /// Whether it was given a model and never asked it.
    pub(crate) ignored_the_model: bool,
    /// What it made of the agent that it was handed, if it was free to ignore that.
    pub(crate) uptake: Option<Uptake>,
    /// The tools of its own that it promised to report, if it reports at all.
    pub(crate) named: Option<Vec<NamedTool>>,
    /// The names of the tools that it offered its model.
    pub(crate) offered: Vec<String>,
    /// The last of what it wrote on stderr.
    pub(crate) stderr: String,
}

/// Which of a scenario's settings a session of the user's own was seen to take up.
#[derive(Clone, Default)]
pub(crate) struct Uptake {
    pub(crate) uses: BTreeSet<AgentUse>,
    /// The tools whose bodies, as the scenario has them, ran.
    pub(crate) tools_run: BTreeSet<String>,
}
