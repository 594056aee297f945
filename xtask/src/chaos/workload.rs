//! The conversation that is held under chaos, and what its operators do.
//!
//! The agent reserves, gives a task to a sub-agent and sends an e-mail. The sub-agent refunds, which
//! needs a review, and notifies. Before its next reply the turn parks for its budget, and then fails
//! on an outage. So the budget is raised, and the turn resumed, with calls open in both agents.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dryturn::agent::AgentSession;
use dryturn::hitl::async_trait;
use dryturn::ledger::{Conversation, Work};
use dryturn::messages::Usage;
use dryturn::model::{Model, ModelError, Request, ScriptedModel};
use dryturn::prelude::*;

pub(super) const EFFECTS: &str = "effects.log";
/// What is logged, in the place of a tool, when the model is asked though the budget is used up.
pub(super) const OVERSPENT: &str = "overspent";
const TOKENS_A_REPLY: u64 = 100;
/// The step that the budget does not cover, and at which the model is down.
const STALLED_STEP: u64 = 3;

/// What is known outside the ledger, in files that all processes share.
#[derive(Clone)]
struct Outside(PathBuf);

impl Outside {
    fn log(&self, conversation: &str, tool: &str, key: &str) -> std::io::Result<()> {
        let mut log = std::fs::File::options()
            .append(true)
            .open(self.0.join(EFFECTS))?;
        log.write_all(format!("{conversation} {tool} {key}\n").as_bytes())
    }

    /// A file that an operator makes just before a decision of this `kind`.
    fn sign(&self, conversation: &str, kind: &str) -> PathBuf {
        self.0.join(format!("{conversation}.{kind}"))
    }
}

pub(super) struct Workload {
    pub(super) agent: Agent,
    outside: Outside,
}

impl Workload {
    /// It has a tool of each effect mode. One inserts a row that nothing makes unique, and the
    /// others append a line to a file in `dir`.
    pub(super) fn new(dir: &Path) -> Self {
        let outside = Outside(dir.to_owned());
        let appending = |name: &'static str, effect| {
            let outside = outside.clone();
            Tool::new(name, move |_: Value, context| {
                let logged = outside.log(&context.conversation, name, &context.idempotency_key);
                std::future::ready(logged.map(|()| "done").map_err(ToolError::in_doubt))
            })
            .effect(effect)
        };
        let refund = Body::work(|_, context| {
            Work::statements(
                "INSERT INTO refunds VALUES (:id)",
                json!({"id": context.conversation}),
            )
        });
        let refund = Tool::untyped("refund", refund)
            .effect(Effect::Transactional)
            .approval(Approval::Always);
        let billing = Agent::new()
            .tool(refund)
            .tool(appending("notify", Effect::AtMostOnce));
        let agent = Agent::new()
            .tool(appending("reserve", Effect::Idempotent))
            .tool(appending("email", Effect::AtMostOnce))
            .tool(Tool::agent("billing", billing))
            .budget(TurnBudget::default().tokens(STALLED_STEP * TOKENS_A_REPLY));
        Self { agent, outside }
    }

    pub(super) fn open(&self, ledger: &Ledger, id: &str) -> anyhow::Result<AgentSession> {
        let script = [
            Reply::call("reserve", json!({})),
            Reply::call("billing", json!({"task": "Refund."})).and_call("email", json!({})),
            Reply::call("refund", json!({})).and_call("notify", json!({})),
            Reply::text("It is paid."),
            Reply::text("Refunded."),
        ];
        let usage = Usage::new(TOKENS_A_REPLY, 0);
        let model = StallingModel {
            script: ScriptedModel::new(script.map(|reply| reply.with_usage(usage))),
            conversation: id.to_owned(),
            outside: self.outside.clone(),
        };
        Ok(self.agent.open(ledger.conversation(id), Arc::new(model))?)
    }

    /// Takes the open turn of the conversation `id` to its end, in this process.
    pub(super) async fn finish(&self, ledger: &Ledger, id: &str) -> anyhow::Result<()> {
        let mut session = self.open(ledger, id)?;
        loop {
            session.outcome().await?;
            if !self.move_on(&mut ledger.conversation(id)).await? {
                return Ok(());
            }
        }
    }

    /// Approves, raises the budget or resumes, if the turn waits for that. Says whether it did.
    pub(super) async fn move_on(&self, conversation: &mut Conversation) -> anyhow::Result<bool> {
        let rows = conversation.refresh().await?;
        let can_resume = rows.can_resume();
        let decided = match self.agent.outcome(rows) {
            Some(Outcome::Review(reviews)) => {
                conversation
                    .decide(reviews[0].call, Choice::Approve, "ops")
                    .await
            }
            Some(Outcome::OverBudget(_)) => {
                std::fs::write(self.outside.sign(conversation.id(), "raise"), "")?;
                let budget = TurnBudget::default().tokens(100 * TOKENS_A_REPLY);
                conversation.raise_budget(budget, "ops").await
            }
            _ if can_resume => {
                std::fs::write(self.outside.sign(conversation.id(), "resume"), "")?;
                conversation.resume("ops").await
            }
            _ => return Ok(false),
        };
        match decided {
            Err(error) if !error.is_refusal() => Err(error.into()),
            // A refusal only means that another operator was first.
            Ok(()) | Err(_) => Ok(true),
        }
    }
}

/// A script that is down at one step, until an operator is about to resume the turn.
struct StallingModel {
    script: ScriptedModel,
    conversation: String,
    outside: Outside,
}

#[async_trait]
impl Model for StallingModel {
    async fn reply(&self, request: Request<'_>) -> Result<Reply, ModelError> {
        if request.step() as u64 >= STALLED_STEP {
            if !self.outside.sign(&self.conversation, "raise").exists() {
                let logged = self.outside.log(&self.conversation, OVERSPENT, "-");
                logged.map_err(|cause| ModelError::Outage(cause.to_string()))?;
            }
            if !self.outside.sign(&self.conversation, "resume").exists() {
                return Err(ModelError::Outage("the model is down".to_owned()));
            }
        }
        self.script.reply(request).await
    }
}
