//! A program in any language.

use std::io;
use std::sync::Arc;

use dryturn_bridge::{Background, Bridge, Program, Protocol, Service};
use dryturn_hitl::{SessionError, async_trait};
use dryturn_trajectory::{Record, Sight};
use uuid::Uuid;

use super::{Abilities, Ability, HttpAgent, Opened, PythonAgent, Subject, bridged};
use crate::command::Command;
use crate::perturbation::Perturbation;
use crate::world::{Stage, World, outside_values_of};

/// A program that is put under test in place of the built-in loop, one process for each run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Outside {
    command: Command,
    protocol: Protocol,
    background: Vec<Background>,
    idempotent: Vec<String>,
    /// What the program hosts, if it is dryturn's own Python package.
    python: Option<PythonAgent>,
    /// How it is asked, if it is a service.
    http: Option<HttpAgent>,
}

impl Outside {
    /// A program that reads the input on stdin, and writes its answer on stdout.
    pub fn new(command: Command) -> Self {
        Self {
            command,
            protocol: Protocol::Text,
            background: Vec::new(),
            idempotent: Vec::new(),
            python: None,
            http: None,
        }
    }

    /// A Python agent, whose tools and reviews are seen with no change to its code.
    pub fn python(agent: PythonAgent) -> Self {
        let program = Self::new(agent.command()).protocol(Protocol::Jsonl);
        Self {
            python: Some(agent),
            ..program
        }
    }

    /// A service that `command` starts for each run, and that listens on `DRYTURN_PORT`. `${NAME}` is
    /// filled into the command's arguments.
    pub fn service(command: Command, http: HttpAgent) -> Self {
        Self {
            http: Some(http),
            ..Self::new(command)
        }
    }

    fn as_service(&self, http: HttpAgent, world: Arc<World>) -> Service {
        let command = self.command.clone();
        // It outlasts the service's crashes.
        let conversation = Uuid::new_v4();
        Service::started(http.time_to_settle(), move |variables| {
            let command = command.filled(|argument| world.fill_with(argument, variables));
            let command = command.map_err(|why| io::Error::other(format!("`run` {why}")))?;
            let mut process = world.process(&command, variables)?;
            // Most services never import the package, and must not fail for want of it.
            let _ = world.python().provide_package(&mut process);
            let request = http.request(conversation, variables, |template, variables| {
                world.fill_with(template, variables)
            });
            Ok((process, request.map_err(io::Error::other)?))
        })
    }

    fn program(&self, world: Arc<World>) -> Program {
        let command = self.command.clone();
        let needs_the_package = self.python.is_some();
        let host = world.python().clone();
        let mut program = Program::from_endpoints(move |endpoints| {
            let mut process = world.process(&command, endpoints)?;
            let provided = world.python().provide_package(&mut process);
            // Most other programs never import the package, and must not fail for want of it.
            if needs_the_package {
                provided?;
            }
            Ok(process)
        });
        if self.python.as_ref().is_some_and(|python| python.warm) {
            program = program.warm(host);
        }
        program.protocol(self.protocol)
    }

    /// Sets what it speaks on stdin and stdout.
    pub fn protocol(self, protocol: Protocol) -> Self {
        Self { protocol, ..self }
    }

    /// Gives a fixed reply, which spends no step, to requests that are no part of the conversation.
    pub fn background(mut self, background: Background) -> Self {
        self.background.push(background);
        self
    }

    /// Declares that a tool which the program runs itself is harmless to repeat. A crash cannot show
    /// a repeat of such a tool, so a call to any other makes a scenario with crashes an error.
    pub fn idempotent(mut self, tool: impl Into<String>) -> Self {
        self.idempotent.push(tool.into());
        self
    }
}

#[async_trait]
impl Subject for Outside {
    fn description(&self) -> String {
        let argv = self.command.argv();
        let mut text = format!(
            "{argv:?} {:?} {:?} {:?}",
            self.protocol, self.background, self.idempotent
        );
        if let Some(http) = &self.http {
            text += &format!(" {http:?}");
        }
        text
    }

    fn outside_values(&self) -> Vec<String> {
        let Some(http) = &self.http else {
            return Vec::new();
        };
        let mut values = http.outside_values();
        for argument in self.command.argv() {
            values.extend(outside_values_of("", argument));
        }
        values
    }

    fn abilities(&self) -> Abilities {
        let mut converses = match self.protocol {
            Protocol::Jsonl => Ability::Yes,
            Protocol::Text => Ability::No(
                "several inputs, `human` and `on_review` need an agent with `protocol: jsonl`",
            ),
        };
        let mut pauses = converses;
        if self.http.is_some() {
            converses = Ability::Yes;
            pauses = Ability::No(
                "a service has no way to pause, so `human` and `on_review` can take no effect; \
                 give a user's consent as a further `input`",
            );
        }
        Abilities {
            converses,
            pauses,
            ..bridged::ABILITIES
        }
    }

    fn verify(&self) -> Result<(), String> {
        if let Some(python) = &self.python {
            python.verify()?;
            if self.protocol != Protocol::Jsonl {
                return Err("a Python agent's `protocol` cannot be changed".to_owned());
            }
        }
        if let Some(http) = &self.http {
            http.verify_started(&self.command)?;
            if self.protocol != Protocol::Text {
                return Err("a service has no `protocol`".to_owned());
            }
        }
        bridged::verify_background(&self.background)
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn serves_routes(&self) -> Ability {
        Ability::Yes
    }

    fn is_harmless_to_repeat(&self, tool: &str) -> bool {
        self.idempotent.iter().any(|listed| listed == tool)
    }

    /// The bridge says which endpoints it used.
    fn sight(&self, record: &Record) -> Sight {
        record.trajectory.sight.clone()
    }

    async fn open(
        &self,
        stage: Stage,
        perturbation: Arc<dyn Perturbation>,
    ) -> Result<Opened, SessionError> {
        let world = stage.world.clone();
        let start = |bridge: Bridge| async move {
            match self.http.clone() {
                Some(http) => bridge.open_service(self.as_service(http, world)).await,
                None => bridge.open(self.program(world)).await,
            }
        };
        bridged::open(stage, perturbation, &self.background, start).await
    }
}
