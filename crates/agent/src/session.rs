//! The agent as a [`Session`].

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use dryturn_hitl::{Doubt, Outcome, Question, Review, Session, SessionError};
use dryturn_ledger::{Conversation, Invocation, LedgerError, Rows};
use dryturn_messages::json_text;
use dryturn_model::Model;
use dryturn_trajectory::{Choice, Hold, Record, TurnState};
use serde_json::Value;

use crate::history::Transcript;
use crate::secrets::Secrets;
use crate::turn::{Models, Worker};
use crate::{Agent, AgentError};

/// How often to look at a turn that another worker is running.
const POLL: Duration = Duration::from_millis(50);

/// One conversation with an [`Agent`].
///
/// The turn runs inside [`Session::outcome`], and only while that is awaited.
/// All that matters is in the ledger, so it may be dropped at any time and opened again anywhere.
///
/// ```
/// use std::sync::Arc;
///
/// use dryturn_agent::Agent;
/// use dryturn_hitl::Session;
/// use dryturn_ledger::Ledger;
/// use dryturn_messages::Reply;
/// use dryturn_model::ScriptedModel;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let ledger = Ledger::in_memory()?;
/// ledger.conversation("ticket-7").begin_turn("Hello.").await?;
///
/// // A worker, in any process:
/// let model = Arc::new(ScriptedModel::new([Reply::text("How can I help?")]));
/// let mut session = Agent::new().open(ledger.conversation("ticket-7"), model)?;
/// assert_eq!(session.outcome().await?.refute_interrupt().text, "How can I help?");
/// # Ok(())
/// # }
/// ```
pub struct AgentSession {
    agent: Agent,
    models: Models,
    conversation: Conversation,
    transcript: Transcript,
}

impl AgentSession {
    pub(crate) fn new(agent: Agent, conversation: Conversation, model: Arc<dyn Model>) -> Self {
        Self {
            agent,
            models: Models {
                main: model,
                others: HashMap::new(),
            },
            conversation,
            transcript: Transcript::default(),
        }
    }

    /// Lets the sub-agent of this name ask `model`, in place of the session's.
    pub fn with_model_for(
        mut self,
        sub_agent: &str,
        model: Arc<dyn Model>,
    ) -> Result<Self, AgentError> {
        let tool = self
            .agent
            .find_tool(sub_agent)
            .map_err(|cause| AgentError {
                tool: sub_agent.to_owned(),
                cause,
            })?;
        if tool.sub_agent().is_none() {
            return Err(tool.fault("it is not a sub-agent, so it asks no model"));
        }
        self.models.others.insert(sub_agent.to_owned(), model);
        Ok(self)
    }

    async fn work(&mut self) -> Result<(), LedgerError> {
        let ledger = &self.conversation.ledger().clone();
        let Some(lease) = self.conversation.claim().await? else {
            return Ok(());
        };
        Worker {
            agent: &self.agent,
            models: &self.models,
            ledger,
            transcript: &mut self.transcript,
            lease,
        }
        .run()
        .await
    }
}

/// A session that is dropped in mid-turn gives the turn up. If it cannot, its lease lapses instead.
impl Drop for AgentSession {
    fn drop(&mut self) {
        if let Some(release) = self.conversation.release()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(release);
        }
    }
}

#[async_trait]
impl Session for AgentSession {
    async fn send(&mut self, input: &str) -> Result<(), SessionError> {
        self.agent.budget.verify().map_err(SessionError::Broken)?;
        let input = Secrets::of(self.conversation.ledger()).text(input.to_owned());
        self.conversation
            .begin_own_turn(&input)
            .await
            .map_err(session_error)
    }

    async fn outcome(&mut self) -> Result<Outcome, SessionError> {
        loop {
            match self.work().await {
                Err(LedgerError::Held { .. } | LedgerError::LeaseLost) => {
                    tokio::time::sleep(POLL).await
                }
                Err(error) => return Err(session_error(error)),
                Ok(()) => {
                    let outcome = self.agent.outcome(self.conversation.rows());
                    return outcome.ok_or_else(|| {
                        SessionError::Refused("no message has been sent".to_owned())
                    });
                }
            }
        }
    }

    async fn decide(&mut self, call: usize, choice: Choice, by: &str) -> Result<(), SessionError> {
        self.agent
            .decide(&mut self.conversation, call, choice, by)
            .await
            .map_err(session_error)
    }

    async fn decide_turn(&mut self, choice: Choice, by: &str) -> Result<(), SessionError> {
        let decided = match choice {
            Choice::RaiseBudget { budget } => self.conversation.raise_budget(budget, by).await,
            Choice::Resume => self.conversation.resume(by).await,
            Choice::CancelTurn => self.conversation.cancel(by).await,
            other => {
                let why = format!("`{}` is not a decision about a whole turn", other.kind());
                return Err(SessionError::Refused(why));
            }
        };
        decided.map_err(session_error)
    }

    async fn record(&mut self) -> Result<Record, SessionError> {
        // A new handle, so that nothing in the record comes from this one's memory.
        let mut stored = self.conversation.reopened();
        let mut record = stored.record().await.map_err(session_error)?;
        self.agent.name_agents_in(&mut record);
        Ok(record)
    }

    fn tools(&self) -> Option<Vec<String>> {
        Some(
            self.agent
                .all_tools()
                .iter()
                .map(|tool| tool.spec.name.clone())
                .collect(),
        )
    }
}

impl Agent {
    /// Where a conversation's rows say that it rests, or `None` if it does not. An inbox shows this.
    pub fn outcome(&self, rows: &Rows) -> Option<Outcome> {
        if let Some(over_budget) = rows.turn()?.over_budget.as_deref() {
            return Some(Outcome::OverBudget(*over_budget));
        }
        let blockers = rows.blockers();
        let arguments = |call: &Invocation| call.arguments().cloned().unwrap_or_default();
        let review = |call: &&Invocation| {
            let Hold::Review { allowed } = call.hold()? else {
                return None;
            };
            let schema = self
                .tool_for(rows, call)
                .ok()
                .and_then(|tool| tool.schema().cloned());
            Some(Review {
                call: call.index,
                tool: call.call.name.clone(),
                arguments: arguments(call),
                allowed: allowed.clone(),
                schema,
            })
        };
        let doubt = |call: &&Invocation| Doubt {
            call: call.index,
            tool: call.call.name.clone(),
            arguments: arguments(call),
            cause: call
                .result
                .as_ref()
                .map(json_text)
                .unwrap_or_default()
                .into_owned(),
        };
        let question = |call: &&Invocation| Question::parse(call.index, call.arguments()?).ok();
        Some(match &rows.turn()?.state {
            TurnState::Completed { answer } => Outcome::Completed(answer.clone()),
            TurnState::Failed(failure) => Outcome::Error(failure.clone()),
            TurnState::Queued | TurnState::Running => return None,
            TurnState::Parked => match blockers.first()?.hold()? {
                Hold::Review { .. } => {
                    Outcome::Review(blockers.iter().filter_map(review).collect())
                }
                Hold::Question => Outcome::Question(blockers.iter().filter_map(question).collect()),
                Hold::InDoubt => Outcome::InDoubt(blockers.iter().map(doubt).collect()),
            },
        })
    }

    /// Checks a decision against the tool or the question, then stores it. This needs no model and
    /// runs nothing, so an operator's inbox can call it and leave the turn to a worker.
    pub async fn decide(
        &self,
        conversation: &mut Conversation,
        call: usize,
        choice: Choice,
        by: &str,
    ) -> Result<(), LedgerError> {
        let rows = conversation.refresh_existing().await?;
        let waiting = rows
            .blockers()
            .into_iter()
            .find(|blocker| blocker.index == call);
        let (Some(waiting), Some(pause)) = (waiting, self.outcome(rows)) else {
            return Err(rows.why_not_waiting(call));
        };
        // The ledger knows which kinds of decision are on offer, but not what a question accepts.
        if waiting.hold() == Some(&Hold::Question)
            && let Err(why) = pause.validate(call, &choice)
        {
            return Err(match choice {
                Choice::Answer { .. } => LedgerError::InvalidAnswer(why),
                _ => LedgerError::NotAllowed(why),
            });
        }
        match choice {
            Choice::Edit { arguments } => {
                let tool = self.tool_for(rows, waiting);
                let fits = |_: &str, arguments: &Value| tool.clone()?.check(arguments);
                conversation.edit(call, arguments, by, fits).await
            }
            choice => conversation.decide(call, choice, by).await,
        }
    }
}

fn session_error(error: LedgerError) -> SessionError {
    if error.is_refusal() {
        SessionError::Refused(error.to_string())
    } else {
        SessionError::Broken(error.to_string())
    }
}
