use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use dryturn_agent::{Agent, AgentSession, Tool};
use dryturn_hitl::Driver;
use dryturn_ledger::Ledger;
use dryturn_messages::{Message, Reply, ToolResult};
use dryturn_model::{Model, ModelError, Request, ScriptedModel};
use serde_json::Value;

/// A scripted model that keeps the last history it was shown.
pub(crate) struct Spy {
    script: ScriptedModel,
    seen: Mutex<Vec<Message>>,
}

impl Spy {
    pub(crate) fn new(script: impl Into<Vec<Reply>>) -> Arc<Self> {
        Arc::new(Self {
            script: ScriptedModel::new(script),
            seen: Mutex::default(),
        })
    }

    pub(crate) fn seen(&self) -> Vec<Message> {
        self.seen.lock().unwrap().clone()
    }

    pub(crate) fn results(&self) -> Vec<ToolResult> {
        self.seen()
            .into_iter()
            .filter_map(|message| {
                if let Message::Tool(result) = message {
                    Some(result)
                } else {
                    None
                }
            })
            .collect()
    }
}

#[async_trait]
impl Model for Spy {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        *self.seen.lock().unwrap() = request.history.messages().to_vec();
        self.script.reply(request).await
    }
}

pub(crate) fn drive(agent: &Agent, model: &Arc<Spy>) -> Driver<AgentSession> {
    drive_on(&Ledger::in_memory().unwrap(), agent, model)
}

pub(crate) fn drive_on(ledger: &Ledger, agent: &Agent, model: &Arc<Spy>) -> Driver<AgentSession> {
    Driver::new(agent.open(ledger.conversation("c"), model.clone()).unwrap())
}

/// The arguments of every execution of a tool.
pub(crate) type Log = Arc<Mutex<Vec<Value>>>;

pub(crate) fn logging(name: &str) -> (Tool, Log) {
    let log = Log::default();
    let writer = log.clone();
    let tool = Tool::new(name, move |arguments: Value, _| {
        writer.lock().unwrap().push(arguments);
        async { Ok("done") }
    });
    (tool, log)
}
