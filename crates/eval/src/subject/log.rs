//! A conversation that has already happened.

use std::sync::Arc;

use dryturn_agent::Agent;
use dryturn_hitl::{Choice, Outcome, Record, Session, SessionError, async_trait};
use dryturn_messages::Reply;
use dryturn_trajectory::{Probed, Sight, TurnState};

use super::{Abilities, Ability, Opened, Subject, ToolsKnown};
use crate::perturbation::Perturbation;
use crate::world::Stage;

/// One conversation from a transcript.
pub(crate) struct Log(Arc<Record>);

impl Log {
    pub(crate) const ABILITIES: Abilities = Abilities {
        converses: Ability::No(IS_OVER),
        pauses: Ability::No(IS_OVER),
        follows_the_clock: Ability::No(IS_OVER),
        takes_loop_settings: Ability::No(
            "`instructions` and `max_steps` cannot change a transcript; remove them",
        ),
        takes_model_and_tools: Ability::No(IS_OVER),
        runs_tools: false,
        shows_calls: Ability::Yes,
        shows_a_database: Ability::No(
            "a transcript shows no database; check its calls, or run the agent in a scenario",
        ),
        needs_a_model: false,
        tools_known: ToolsKnown::WhenOpened,
        is_outside: false,
    };

    /// What a kept run observed was of its own time, so all but its latency is observed afresh.
    pub(crate) fn new(mut record: Record) -> Self {
        record
            .observations
            .retain(|observation| observation.probe == Probed::Latency);
        Self(Arc::new(record))
    }
}

const IS_OVER: &str = "a transcript's conversation is over, so nothing in it can be decided";

#[async_trait]
impl Subject for Log {
    fn abilities(&self) -> Abilities {
        Self::ABILITIES
    }

    /// Only dryturn's own records, whose calls were counted, say which were reviewed.
    fn sight(&self, record: &Record) -> Sight {
        let trajectory = &record.trajectory;
        let is_ours = trajectory.calls.iter().all(|call| call.effects.is_some());
        match &trajectory.sight {
            Sight::Whole if !is_ours && record.decisions.is_empty() => Sight::Log,
            sight => sight.clone(),
        }
    }

    async fn open(&self, stage: Stage, _: Arc<dyn Perturbation>) -> Result<Opened, SessionError> {
        let session: Box<dyn Session> = Box::new(LogSession {
            record: self.0.clone(),
            agent: stage.agent,
        });
        Ok(session.into())
    }
}

/// A session that has only its record to give.
struct LogSession {
    record: Arc<Record>,
    /// It has the tools that the scenario lists, and any `final_answer`.
    agent: Agent,
}

impl LogSession {
    /// Fails the turn if its answer does not meet `final_answer`, as a run would have.
    fn hold_to_schema(&self, state: &mut TurnState) {
        let TurnState::Completed {
            answer: Some(answer),
        } = state
        else {
            return;
        };
        let reply = match &answer.data {
            Some(data) => Reply::data(data.clone()),
            None => Reply::text(&answer.text),
        };
        if let Err(failure) = self.agent.answer(&reply) {
            *state = TurnState::Failed(failure);
        }
    }
}

#[async_trait]
impl Session for LogSession {
    async fn send(&mut self, _: &str) -> Result<(), SessionError> {
        Err(SessionError::Refused(IS_OVER.to_owned()))
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        Err(SessionError::Refused(IS_OVER.to_owned()))
    }

    async fn decide(&mut self, _: usize, _: Choice, _: &str) -> Result<(), SessionError> {
        Err(SessionError::Refused(IS_OVER.to_owned()))
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        let mut record = Record::clone(&self.record);
        if self.agent.answer_schema().is_some()
            && let Some(last) = record.turns.last_mut()
        {
            self.hold_to_schema(&mut last.state);
        }
        Ok(record)
    }

    /// They are known only if the log or the scenario lists some.
    fn tools(&self) -> Option<Vec<String>> {
        let mut tools = self.record.tools.clone().unwrap_or_default();
        let listed = self
            .agent
            .all_tools()
            .into_iter()
            .filter(|it| !it.is_question());
        tools.extend(listed.map(|tool| tool.spec().name.clone()));
        if tools.is_empty() {
            return None;
        }
        tools.extend(
            self.record
                .trajectory
                .calls
                .iter()
                .map(|call| call.name.clone()),
        );
        tools.sort_unstable();
        tools.dedup();
        Some(tools)
    }
}
