//! The tool endpoint. Each execution is one turn of the durable loop, so tools behave as they do there.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use axum::http::StatusCode;
use dryturn_agent::{Agent, AgentError, AgentSession, Approval};
use dryturn_hitl::{Outcome, Session, SessionError};
use dryturn_ledger::Conversation;
use dryturn_messages::{Arguments, Reply};
use dryturn_model::{Model, ModelError, Request};
use dryturn_trajectory::{CallStatus, Choice, Resolution};
use serde_json::Value;

use crate::book::Done;
use crate::bridge::{Dead, Shared};
use crate::{Bridge, Fault, KillPoint};

/// The id of the ledger's conversation that holds the executions.
const CONVERSATION: &str = "tools";

/// A tool's result, or its error with the status that it has over HTTP.
pub(crate) type Served = Result<Value, (StatusCode, Value)>;

pub(crate) struct Desk {
    session: AgentSession,
    rows: Conversation,
    next: Arc<Slip>,
    /// By tool and idempotency key.
    results: HashMap<(String, String), Served>,
}

/// A model that asks for the one call that it was handed.
#[derive(Default)]
struct Slip(Mutex<Reply>);

impl Slip {
    fn swap(&self, reply: Reply) -> Reply {
        std::mem::replace(
            &mut self.0.lock().unwrap_or_else(PoisonError::into_inner),
            reply,
        )
    }
}

#[async_trait]
impl Model for Slip {
    async fn reply(&self, _: Request<'_>) -> Result<Reply, ModelError> {
        Ok(self.swap(Reply::default()))
    }
}

impl Desk {
    pub(crate) fn open(
        Bridge {
            agent,
            ledger,
            metadata,
            ..
        }: &Bridge,
    ) -> Result<Self, AgentError> {
        // The book has seen to approvals before a call gets here.
        let ungated = agent
            .tools()
            .iter()
            .map(|tool| tool.clone().approval(Approval::Never));
        let ungated = ungated
            .fold(agent.clone(), Agent::replace_tool)
            .max_steps(2);
        let (rows, next) = (ledger.conversation(CONVERSATION), Arc::<Slip>::default());
        let session = ungated.open(
            ledger
                .conversation(CONVERSATION)
                .with_metadata(metadata.clone()),
            next.clone(),
        )?;
        Ok(Self {
            session,
            rows,
            next,
            results: HashMap::new(),
        })
    }

    async fn execute(&mut self, tool: &str, arguments: Value) -> Result<Done, SessionError> {
        self.next.swap(Reply::call(tool, arguments));
        self.session
            .send(&format!("The agent calls {tool}."))
            .await?;
        if let Outcome::InDoubt(doubts) = self.session.outcome().await? {
            self.session
                .decide(
                    doubts[0].call,
                    Choice::Resolve(Resolution::Abandon),
                    "dryturn",
                )
                .await?;
            self.session.outcome().await?;
        }
        let rows = self
            .rows
            .refresh()
            .await
            .map_err(|cause| SessionError::Broken(cause.to_string()))?;
        let call = rows
            .invocations
            .last()
            .ok_or(SessionError::Broken("the call was not stored".to_owned()))?;
        Ok(Done {
            status: call.status(),
            result: call.result.clone().unwrap_or_default(),
            effects: call.effects(),
        })
    }
}

/// Runs a tool for the program, if it may be run. Calls take turns, as they do in the loop.
pub(crate) async fn call(
    shared: &Shared,
    life: usize,
    tool: &str,
    arguments: Arguments,
    key: Option<String>,
) -> Result<Served, Dead> {
    let mut desk = shared.desk.lock().await;
    shared.alive(life)?;
    let key = key
        .filter(|key| !key.is_empty())
        .map(|key| (tool.to_owned(), key));
    if let Some(first) = key.as_ref().and_then(|key| desk.results.get(key)) {
        shared.book().note_repeat(tool, &arguments);
        return Ok(first.clone());
    }
    let (position, arguments) = match shared.book().admit(tool, arguments, life) {
        Ok(admitted) => admitted,
        Err((status, why)) => return Ok(Err((status, why.into()))),
    };
    shared.pass(life, || KillPoint::BeforeEffect {
        tool: tool.to_owned(),
    })?;
    shared.book().note_start(position, life);
    let done = desk.execute(tool, arguments).await.unwrap_or_else(|cause| {
        shared.book().fault(Fault::Tool {
            tool: tool.to_owned(),
            cause: cause.to_string(),
        });
        Done {
            status: CallStatus::InDoubt,
            result: cause.to_string().into(),
            effects: 1,
        }
    });
    let served = match done.status {
        CallStatus::Ran => Ok(done.result.clone()),
        CallStatus::InDoubt => Err((StatusCode::GATEWAY_TIMEOUT, done.result.clone())),
        _ => Err((StatusCode::INTERNAL_SERVER_ERROR, done.result.clone())),
    };
    shared.book().note_done(position, done);
    desk.results.extend(key.map(|key| (key, served.clone())));
    shared.pass(life, || KillPoint::AfterEffect {
        tool: tool.to_owned(),
    })?;
    Ok(served)
}
