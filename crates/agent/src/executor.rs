//! Running the calls of a program that has its own loop.

use std::collections::HashMap;

use dryturn_ledger::{Admission, Conversation, Invocation, LedgerError, Next};
use dryturn_messages::Reply;
use dryturn_trajectory::{Choice, Hold, Resolution, ToolFault};

use crate::gate::Identity;
use crate::{Agent, AgentError, Cleared};

/// Runs calls that the [`Gate`](crate::Gate) has cleared, each as a turn of its own on the ledger.
pub struct Executor {
    agent: Agent,
    conversation: Conversation,
    /// The identity of each numbered call that has been run.
    identities: HashMap<usize, Identity>,
    /// How many calls to each tool have been run. One that was run again counts once.
    counts: HashMap<String, usize>,
}

impl Agent {
    /// Opens `conversation` for calls that another program makes to this agent's tools.
    pub fn executor(&self, conversation: Conversation) -> Result<Executor, AgentError> {
        self.verify_on(conversation.ledger().dialect())?;
        if let Some(tool) = self.tools().iter().find(|it| it.sub_agent().is_some()) {
            return Err(tool.fault("it is a sub-agent, which only the built-in loop can run"));
        }
        Ok(Executor {
            agent: self.clone(),
            conversation,
            identities: HashMap::new(),
            counts: HashMap::new(),
        })
    }
}

impl Executor {
    /// Runs `call`, and gives its row.
    ///
    /// A call that ends in doubt is left so for good, since the program is waiting for an answer
    /// and nobody is there to find out what happened.
    pub async fn run(&mut self, call: Cleared) -> Result<&Invocation, LedgerError> {
        let input = format!("The agent calls {}.", call.tool);
        self.conversation.begin_own_turn(&input).await?;
        let index = self.conversation.rows().invocations.len();
        let identity = self.identify(&call, index);
        self.work(identity, Some(call)).await?;
        if self.row(index)?.hold() == Some(&Hold::InDoubt) {
            let abandon = Choice::Resolve(Resolution::Abandon);
            self.conversation.decide(index, abandon, "dryturn").await?;
            self.work(identity, None).await?;
        }
        self.row(index)
    }

    /// The identity of `call`, whose row will be at position `index`.
    fn identify(&mut self, call: &Cleared, index: usize) -> Identity {
        if let Some(number) = call.number
            && let Some(identity) = self.identities.get(&number)
        {
            return *identity;
        }
        let count = self.counts.entry(call.tool.clone()).or_insert_with(|| {
            let stored = self.conversation.rows().invocations.iter();
            stored.filter(|row| row.call.name == call.tool).count()
        });
        let identity = Identity {
            index,
            earlier_calls: call.earlier_calls.unwrap_or(*count),
        };
        *count += 1;
        if let Some(number) = call.number {
            self.identities.insert(number, identity);
        }
        identity
    }

    /// Adds `new_call` to the turn, then works on the turn until it is over or parked.
    async fn work(
        &mut self,
        identity: Identity,
        new_call: Option<Cleared>,
    ) -> Result<(), LedgerError> {
        let ledger = self.conversation.ledger().clone();
        let gate = self.agent.gate();
        let mut lease = self
            .conversation
            .claim()
            .await?
            .ok_or(LedgerError::LeaseLost)?;
        if let Some(call) = new_call {
            let step = Reply::call(call.tool, call.arguments);
            lease.record_reply(step, |_| Admission::Cleared(call.effect))?;
        }
        loop {
            match lease.next().await? {
                Next::Call(index) => {
                    gate.execute_as(identity, ToolFault::Ok, &ledger, &mut lease, index)
                        .await?
                }
                Next::Reply => lease.end(Ok(None))?,
                Next::Rest => return Ok(()),
            }
        }
    }

    fn row(&self, index: usize) -> Result<&Invocation, LedgerError> {
        let row = self.conversation.rows().invocations.get(index);
        row.ok_or_else(|| LedgerError::Database("the call was not stored".to_owned()))
    }
}
