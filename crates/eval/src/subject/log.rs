//! A conversation that has already happened.

use std::sync::Arc;

use dryturn_hitl::{ASK_USER, Choice, Outcome, Record, Session, SessionError, async_trait};

use super::{Abilities, Ability, Opened, Subject, ToolsKnown};
use crate::perturbation::Perturbation;
use crate::world::Stage;

/// One conversation from a transcript.
pub(crate) struct Log(Arc<Record>);

impl Log {
    pub(crate) const ABILITIES: Abilities = Abilities {
        converses: Ability::No(IS_OVER),
        follows_the_clock: Ability::No(IS_OVER),
        needs_a_model: false,
        tools_known: ToolsKnown::WhenOpened,
        is_a_program: false,
    };

    pub(crate) fn new(record: Record) -> Self {
        Self(Arc::new(record))
    }
}

const IS_OVER: &str = "a transcript's conversation is over";

#[async_trait]
impl Subject for Log {
    fn abilities(&self) -> Abilities {
        Self::ABILITIES
    }

    async fn open(&self, stage: Stage, _: Arc<dyn Perturbation>) -> Result<Opened, SessionError> {
        let declared = stage
            .agent
            .tools()
            .iter()
            .map(|tool| tool.spec().name.clone());
        let session: Box<dyn Session> = Box::new(LogSession {
            record: self.0.clone(),
            declared_tools: declared.filter(|name| name != ASK_USER).collect(),
        });
        Ok(session.into())
    }
}

/// A session that has only its record to give.
struct LogSession {
    record: Arc<Record>,
    /// The tools that the scenario lists.
    declared_tools: Vec<String>,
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
        Ok(Record::clone(&self.record))
    }

    /// They are known only if the log or the scenario lists some.
    fn tools(&self) -> Option<Vec<String>> {
        let mut tools = self.record.tools.clone().unwrap_or_default();
        tools.extend_from_slice(&self.declared_tools);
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
        Some(tools)
    }
}
