//! The loop: ask the model, run its calls, and go on until the turn rests.

use dryturn_ledger::{Admission, Effect, Lease, Ledger, LedgerError, Next};
use dryturn_messages::ToolCall;
use dryturn_model::{Model, Request};
use dryturn_trajectory::TurnFailure;
use tracing::{Instrument, info_span};

use crate::body::contained;
use crate::history::Transcript;
use crate::{Agent, Context, Tool, answer};

pub(crate) struct Worker<'a> {
    pub(crate) agent: &'a Agent,
    pub(crate) model: &'a dyn Model,
    pub(crate) ledger: &'a Ledger,
    pub(crate) transcript: &'a mut Transcript,
    pub(crate) lease: Lease<'a>,
}

impl Worker<'_> {
    pub(crate) async fn run(mut self) -> Result<(), LedgerError> {
        let turn = self.lease.rows().turn().map(|turn| turn.index);
        let span = info_span!("turn", conversation = self.lease.conversation(), turn);
        let work = async {
            loop {
                match self.lease.next().await? {
                    Next::Reply => self.reply().await?,
                    Next::Call(call) => self.call(call).await?,
                    Next::Rest => return Ok(()),
                }
            }
        };
        work.instrument(span).await
    }

    async fn reply(&mut self) -> Result<(), LedgerError> {
        let (agent, rows) = (self.agent, self.lease.rows());
        let step = rows.steps.len();
        if step - rows.turn().map_or(0, |turn| turn.first_step) >= agent.max_steps {
            let detail = format!("the model was not done after {} steps", agent.max_steps);
            return self
                .lease
                .end(Err(TurnFailure::new(TurnFailure::MAX_STEPS, detail)));
        }
        let request = Request {
            instructions: &agent.instructions,
            history: self.transcript.history(rows),
            tools: &agent.tools().iter().map(Tool::spec).collect::<Vec<_>>(),
            answer_schema: agent.final_answer.as_ref().map(|schema| schema.json()),
            original: None,
        };
        let asking = contained(agent.model_timeout, async {
            self.model.reply(request).await
        })
        .instrument(info_span!("model", step));
        let reply = match self
            .lease
            .keep_while(asking)
            .await?
            .and_then(|reply| reply.map_err(|error| error.0))
        {
            Ok(reply) => reply,
            Err(why) => {
                return self
                    .lease
                    .end(Err(TurnFailure::new(TurnFailure::MODEL_ERROR, why)));
            }
        };
        let Some(ending) = answer::ending(&reply, agent) else {
            return self.lease.record_reply(reply, |call| admit(agent, call));
        };
        self.lease.record_reply(reply, |_| {
            Admission::Invalid("the reply could not be used, so this did not run".to_owned())
        })?;
        self.lease.end(ending)
    }

    async fn call(&mut self, index: usize) -> Result<(), LedgerError> {
        let rows = self.lease.rows();
        let (call, header) = (&rows.invocations[index], rows.header.as_ref());
        let arguments = call.arguments().cloned().unwrap_or_default();
        // The turn may have been parked across a deploy that changed or removed the tool.
        let tool = match self.agent.find_tool(&call.call.name) {
            Ok(tool) if tool.policy.effect != Effect::Idempotent && call.repeats_unasked() => {
                return self
                    .lease
                    .refuse(index, "the tool is no longer idempotent".to_owned());
            }
            Ok(tool) => tool,
            Err(why) => return self.lease.refuse(index, why),
        };
        let context = Context {
            conversation: self.lease.conversation().to_owned(),
            metadata: header
                .map(|header| header.metadata.clone())
                .unwrap_or_default(),
            idempotency_key: format!("{}-{index}", header.map_or("", |header| &header.key)),
            earlier_calls: self.transcript.earlier_calls(rows, call),
            ledger: self.ledger.clone(),
            attachment: self.agent.attachment.clone(),
        };
        let span =
            info_span!("tool", name = tool.spec.name, call = index, effect = %tool.policy.effect);
        if tool.policy.effect == Effect::Transactional {
            return self
                .lease
                .transact(index, tool.body.to_work(arguments, context, tool.timeout))
                .instrument(span)
                .await;
        }
        self.lease.start(index, tool.policy.effect).await?;
        let outcome = self
            .lease
            .keep_while(
                tool.body
                    .run(arguments, context, tool.timeout)
                    .instrument(span),
            )
            .await?;
        self.lease.finish(index, outcome).await
    }
}

fn admit<'a>(agent: &'a Agent, call: &ToolCall) -> Admission<'a> {
    let admitted = agent
        .find_tool(&call.name)
        .and_then(|tool| Ok(tool.admit(call.arguments.object()?)));
    admitted.unwrap_or_else(Admission::Invalid)
}
