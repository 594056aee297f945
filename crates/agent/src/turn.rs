//! The loop: ask the model, run its calls, and go on until the turn rests.

use std::collections::HashMap;
use std::sync::Arc;

use dryturn_ledger::{Admission, Lease, Ledger, LedgerError, Next};
use dryturn_messages::{Reply, Stop};
use dryturn_model::{Model, Request};
use dryturn_trajectory::{Answer, TurnFailure};
use tracing::{Instrument, info_span};

use crate::body::{contained, storable};
use crate::history::Transcript;
use crate::secrets::Secrets;
use crate::sub_agent::SubAgent;
use crate::{Agent, Tool, answer};

/// The models of a session.
pub(crate) struct Models {
    pub(crate) main: Arc<dyn Model>,
    /// For the sub-agents that do not use the main one, by name.
    pub(crate) others: HashMap<String, Arc<dyn Model>>,
}

pub(crate) struct Worker<'a> {
    /// The outermost agent.
    pub(crate) agent: &'a Agent,
    pub(crate) models: &'a Models,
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
                    Next::Call(index) => self.call(index).await?,
                    Next::Rest => return Ok(()),
                }
            }
        };
        work.instrument(span).await
    }

    async fn call(&mut self, index: usize) -> Result<(), LedgerError> {
        let rows = self.lease.rows();
        let tool = self.agent.tool_for(rows, &rows.invocations[index]);
        if let Ok(tool) = tool {
            if self.lease.hold_if_gated(index, &tool.policy)? {
                return Ok(());
            }
            if tool.sub_agent().is_some() {
                return self.lease.delegate(index);
            }
        }
        let gate = self.agent.gate();
        gate.execute(self.ledger, &mut self.lease, self.transcript, index)
            .await?;
        if let Some(watcher) = &self.agent.watcher {
            watcher.after_call(self.lease.rows()).await;
        }
        Ok(())
    }

    /// Takes the next step of whichever agent is at work.
    async fn reply(&mut self) -> Result<(), LedgerError> {
        let outermost = self.agent;
        let rows = self.lease.rows();
        let delegation = rows.delegation();
        let sub_agent = match delegation.map(|call| outermost.sub_agent_for(rows, call)) {
            None => None,
            Some(Ok(sub_agent)) => Some(sub_agent),
            Some(Err(why)) => return self.lease.end_delegation(Err(why)),
        };
        let agent = sub_agent.map_or(outermost, |it| &it.agent);

        if self.transcript.steps_taken(rows) >= agent.max_steps {
            let detail = format!("the model was not done after {} steps", agent.max_steps);
            return self.end(
                sub_agent,
                Err(TurnFailure::new(TurnFailure::MAX_STEPS, detail)),
            );
        }
        if !self.lease.keep_to(outermost.budget)? {
            return Ok(());
        }
        let reply = match self.ask(agent).await? {
            Ok(reply) => reply,
            // An outage is no failure of a sub-agent's task, so it fails the whole turn.
            Err(why) => {
                let failure = TurnFailure::new(TurnFailure::MODEL_ERROR, why);
                return self.lease.end(Err(failure));
            }
        };
        if reply.stop != Stop::EndOfScript
            && let Err(failure) = outermost.budget.can_count(reply.usage)
        {
            self.record_last(reply)?;
            return self.lease.end(Err(failure));
        }
        let Some(ending) = answer::ending(&reply, agent) else {
            return self
                .lease
                .record_reply(reply, |call| agent.gate().admit(call));
        };
        self.record_last(reply)?;
        self.end(sub_agent, ending)
    }

    /// The reply of the model of `agent`, or why it gave none.
    async fn ask(&mut self, agent: &Agent) -> Result<Result<Reply, String>, LedgerError> {
        let rows = self.lease.rows();
        if let Some(watcher) = &self.agent.watcher {
            watcher.before_reply(rows);
        }
        let models = self.models;
        let own_model = rows
            .delegation()
            .and_then(|call| models.others.get(&call.call.name));
        let model = own_model.unwrap_or(&models.main);
        let step = rows.steps.len();
        let tools: Vec<_> = agent.tools().iter().map(Tool::spec).collect();
        let schemas = agent.tools().iter().filter_map(Tool::schema);
        let schemas = agent.final_answer.iter().chain(schemas);
        let key_orders: Vec<_> = schemas.map(|schema| schema.key_order()).collect();
        let mut request = Request::new(self.transcript.history(rows));
        request.key_orders = &key_orders;
        request.instructions = &agent.instructions;
        request.tools = &tools;
        request.answer_schema = agent.final_answer.as_ref().map(|schema| schema.json());
        request.shared_step = self.agent.has_sub_agents().then_some(step);
        let asking = contained(agent.model_timeout, async { model.reply(request).await })
            .instrument(info_span!("model", step));
        let replied = self.lease.keep_while(asking).await?;
        Ok(replied.and_then(|reply| reply.map_err(|error| error.to_string())))
    }

    /// Records a reply after which its agent does nothing more.
    fn record_last(&mut self, reply: Reply) -> Result<(), LedgerError> {
        self.lease.record_reply(reply, |_| {
            Admission::Invalid("the reply could not be used, so this did not run".to_owned())
        })
    }

    /// Ends the task of `sub_agent` if one is at work, and else the turn.
    fn end(
        &mut self,
        sub_agent: Option<&SubAgent>,
        ending: Result<Option<Answer>, TurnFailure>,
    ) -> Result<(), LedgerError> {
        let Some(sub_agent) = sub_agent else {
            return self.lease.end(ending);
        };
        let answer = match ending {
            Ok(answer) => answer.map(|it| it.data.unwrap_or_else(|| it.text.into())),
            Err(failure) => {
                let why = format!("the sub-agent failed as {failure}; what it had done stands");
                return self.lease.end_delegation(Err(why));
            }
        };
        let mut result = storable(answer, Secrets::of(self.ledger));
        for edit in &sub_agent.editors {
            edit(&mut result);
        }
        self.lease.end_delegation(Ok(result))
    }
}
