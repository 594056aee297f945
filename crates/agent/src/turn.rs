//! The loop: ask the model, run its calls, and go on until the turn rests.

use dryturn_ledger::{Admission, Lease, Ledger, LedgerError, Next};
use dryturn_model::{Model, Request};
use dryturn_trajectory::TurnFailure;
use tracing::{Instrument, info_span};

use crate::body::contained;
use crate::history::Transcript;
use crate::{Agent, Tool, answer};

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
        let gate = self.agent.gate();
        let work = async {
            loop {
                match self.lease.next().await? {
                    Next::Reply => self.reply().await?,
                    Next::Call(index) => {
                        gate.execute(self.ledger, &mut self.lease, self.transcript, index)
                            .await?;
                        if let Some(watcher) = &self.agent.watcher {
                            watcher.after_call(self.lease.rows()).await;
                        }
                    }
                    Next::Rest => return Ok(()),
                }
            }
        };
        work.instrument(span).await
    }

    async fn reply(&mut self) -> Result<(), LedgerError> {
        let agent = self.agent;
        let rows = self.lease.rows();
        let step = rows.steps.len();
        if step - rows.turn().map_or(0, |turn| turn.first_step) >= agent.max_steps {
            let detail = format!("the model was not done after {} steps", agent.max_steps);
            return self
                .lease
                .end(Err(TurnFailure::new(TurnFailure::MAX_STEPS, detail)));
        }
        if let Some(watcher) = &agent.watcher {
            watcher.before_reply(rows);
        }
        let tools: Vec<_> = agent.tools().iter().map(Tool::spec).collect();
        let schemas = agent.tools().iter().filter_map(Tool::schema);
        let schemas = agent.final_answer.iter().chain(schemas);
        let key_orders: Vec<_> = schemas.map(|schema| schema.key_order()).collect();
        let mut request = Request::new(self.transcript.history(rows));
        request.key_orders = &key_orders;
        request.instructions = &agent.instructions;
        request.tools = &tools;
        request.answer_schema = agent.final_answer.as_ref().map(|schema| schema.json());
        let asking = contained(agent.model_timeout, async {
            self.model.reply(request).await
        })
        .instrument(info_span!("model", step));
        let replied = self.lease.keep_while(asking).await?;
        let reply = match replied.and_then(|reply| reply.map_err(|error| error.to_string())) {
            Ok(reply) => reply,
            Err(why) => {
                return self
                    .lease
                    .end(Err(TurnFailure::new(TurnFailure::MODEL_ERROR, why)));
            }
        };
        let Some(ending) = answer::ending(&reply, agent) else {
            return self
                .lease
                .record_reply(reply, |call| agent.gate().admit(call));
        };
        self.lease.record_reply(reply, |_| {
            Admission::Invalid("the reply could not be used, so this did not run".to_owned())
        })?;
        self.lease.end(ending)
    }
}
