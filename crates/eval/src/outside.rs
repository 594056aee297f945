//! A program in any language as the agent under test.

use std::sync::Arc;

use dryturn_bridge::process::last_words;
use dryturn_bridge::{Background, Bridge, Findings, OutsideSession, Program, Protocol};
use dryturn_hitl::ASK_USER;
use dryturn_trajectory::{Record, Seen, TurnState};

use crate::case::Case;
use crate::crash::Reaper;
use crate::scenario::Human;
use crate::{Command, Failure, FailureKind, RunResult, Scenario, Stage, Status, World};

/// In the run's folder.
const STDERR_FILE: &str = "agent.stderr";

/// A program that is put under test in place of the built-in loop, one process for each run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Outside {
    command: Command,
    protocol: Protocol,
    background: Vec<Background>,
    idempotent: Vec<String>,
}

impl Outside {
    /// A program that reads the input on stdin, and writes its answer on stdout.
    pub fn new(command: Command) -> Self {
        Self {
            command,
            protocol: Protocol::Text,
            background: Vec::new(),
            idempotent: Vec::new(),
        }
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

    /// Why `scenario` cannot be played with it.
    pub(crate) fn verify(&self, scenario: &Scenario) -> Result<(), String> {
        let converses = scenario.inputs.len() > 1 || !scenario.human.is_empty();
        Err(if self.protocol == Protocol::Text && converses {
            "several inputs, and `human`, need an agent with `protocol: jsonl`"
        } else if scenario
            .human
            .iter()
            .any(|(_, entry)| matches!(entry, Human::Wait(_)))
        {
            "`wait` cannot move the clock of an outside agent"
        } else if self
            .background
            .iter()
            .any(|background| background.when.trim().is_empty())
        {
            "a background reply's `when` is blank, and would fit every request"
        } else {
            return Ok(());
        }
        .to_owned())
    }

    pub(crate) async fn open(
        &self,
        stage: Stage,
        has_model: bool,
        reaper: Option<&Arc<Reaper>>,
    ) -> std::io::Result<OutsideSession> {
        let Stage {
            world,
            agent,
            model,
            metadata,
        } = stage;
        let agent = reaper
            .iter()
            .fold(agent, |agent, reaper| reaper.watch(agent));
        let bridge = Bridge::new(agent, world.ledger()).metadata(metadata);
        let bridge = has_model
            .then_some(model)
            .into_iter()
            .fold(bridge, Bridge::model);
        let bridge = reaper
            .map(Reaper::fate)
            .into_iter()
            .fold(bridge, Bridge::kill_at);
        let bridge = self
            .background
            .iter()
            .cloned()
            .fold(bridge, Bridge::background);
        let command = self.command.clone();
        bridge
            .open(Program::new(move || command.prepare(&world)).protocol(self.protocol))
            .await
    }
}

/// Holds a run of an outside agent to what the endpoints saw, besides its own `failures`.
pub(crate) fn conclude(
    findings: Findings,
    case: &Case,
    world: &World,
    record: Record,
    failures: Vec<Failure>,
) -> RunResult {
    let (scenario, place, calls) = (
        &case.scenario,
        &case.scenario.place,
        &record.trajectory.calls,
    );
    let is_harmless = |tool: &String| {
        tool == ASK_USER
            || case
                .outside()
                .is_some_and(|program| program.idempotent.contains(tool))
    };
    let uncounted = calls
        .iter()
        .find(|call| call.seen == Some(Seen::InModelTraffic) && !is_harmless(&call.name));
    let unsound = if record
        .state()
        .is_none_or(|state| *state == TurnState::Running)
    {
        None
    } else if case.has_model()
        && findings.replies == 0
        && findings.faults.is_empty()
        && findings.breaches.is_empty()
    {
        Some(
            "the agent never called the model endpoint; its SDK must take the base URL from the environment".to_owned(),
        )
    } else {
        uncounted.filter(|_| scenario.crash.is_some()).map(|call| format!(
            "{} was seen only in model traffic, where a crash cannot show a repeat; call it at DRYTURN_TOOLS_URL or, if a repeat is harmless, list it under the agent's `idempotent`",
            call.name
        ))
    };
    let refused = !findings.breaches.is_empty();
    let breaches = findings
        .breaches
        .into_iter()
        .map(|breach| Failure::miss(place, breach.expected, breach.happened).always());
    let errors = findings
        .faults
        .into_iter()
        .take(1)
        .map(|fault| fault.to_string())
        .chain(unsound)
        .map(|why| Failure::error(place, why));
    let mut run = crate::conclude::run(record, breaches.chain(errors).chain(failures).collect());
    if refused {
        // An agent that dies of being refused has failed, and is no outage.
        run.status = Status::Failed;
    }
    let said = last_words(&findings.stderr);
    if !said.is_empty() {
        let last = run
            .failures
            .iter_mut()
            .rfind(|failure| failure.kind != FailureKind::Skip);
        last.into_iter()
            .for_each(|failure| failure.append(&format!("; the agent's stderr ends: {said}")));
        // The verdict does not rest on this copy.
        let _ = world
            .dir()
            .and_then(|dir| std::fs::write(dir.join(STDERR_FILE), &findings.stderr));
    }
    run
}
