//! The way from a request for a tool to its result: validate, review, start, run, end.

use dryturn_hitl::Stopped;
use dryturn_ledger::{
    Admission, Effect, Lease, Ledger, LedgerError, Objection, ReviewState, ToolOutcome, Work,
};
use dryturn_messages::{Arguments, ToolCall};
use dryturn_text::no_such;
use dryturn_trajectory::ToolFault;
use serde_json::Value;
use tracing::{Instrument, info_span};

use crate::history::Transcript;
use crate::{Agent, Context, Tool, UNAVAILABLE};

/// What every call to an agent's tools passes, whether our loop makes it or another program does.
///
/// It holds no rule of approval or recovery itself: those are the ledger's.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    pub(crate) agent: &'a Agent,
}

/// A call that the gate lets run. Only [`Gate::clear`] makes one, and an
/// [`Executor`](crate::Executor) runs nothing else.
#[derive(Debug)]
#[must_use]
pub struct Cleared {
    pub(crate) tool: String,
    pub(crate) arguments: Value,
    pub(crate) effect: Effect,
    pub(crate) number: Option<usize>,
    pub(crate) earlier_calls: Option<usize>,
}

impl Cleared {
    /// Says which of the program's calls this is. When a call is run again under the same number, as
    /// after a crash, its tool is given the same idempotency key and count of earlier calls.
    pub fn numbered(mut self, number: usize) -> Self {
        self.number = Some(number);
        self
    }

    /// Says how many calls to the same tool come before it, where calls arrive in no fixed order.
    pub fn after_calls(mut self, earlier_calls: usize) -> Self {
        self.earlier_calls = Some(earlier_calls);
        self
    }
}

/// Why the gate does not let a call run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// There is no such tool. The text says what there is instead.
    NoSuchTool(String),
    /// The arguments cannot be read or do not fit the tool. The text says why.
    InvalidArguments(String),
    /// The rules of approval forbid it.
    Forbidden(Objection),
}

/// Which call a tool is told that it is running. It is the same each time that the call is run.
#[derive(Clone, Copy)]
pub(crate) struct Identity {
    /// The position of the call's first row, of which its idempotency key is made.
    pub(crate) index: usize,
    /// How many calls to the same tool started before it.
    pub(crate) earlier_calls: usize,
}

/// The arguments with which `tool` may run, given the reviews.
fn permit<'a, 'v>(
    tool: &Tool,
    arguments: &'a Arguments,
    review: ReviewState<'_>,
    approved: impl Iterator<Item = &'v Value> + Clone,
) -> Result<&'a Value, Refusal> {
    let arguments = tool
        .validate(arguments)
        .map_err(Refusal::InvalidArguments)?;
    let approval = &tool.policy.approval;
    approval
        .permits(arguments, review, approved)
        .map_err(Refusal::Forbidden)?;
    Ok(arguments)
}

impl Agent {
    /// The gate in front of this agent's tools.
    pub fn gate(&self) -> Gate<'_> {
        Gate { agent: self }
    }
}

impl<'a> Gate<'a> {
    /// The tools that have a body to run: not `ask_user`, which a person answers, nor a program's own,
    /// nor a sub-agent. A sub-agent's tools are among them.
    pub fn tools(self) -> impl Iterator<Item = &'a Tool> + Clone {
        let tools = self.agent.all_tools().into_iter();
        tools.filter(|tool| tool.has_a_body())
    }

    /// The tool of this name, with or without a body, unless it is `ask_user`.
    pub fn described(self, name: &str) -> Option<&'a Tool> {
        self.agent
            .tool_named(name)
            .filter(|tool| !tool.is_question())
    }

    /// The one of [`tools`](Self::tools) that has this name.
    pub fn tool(self, name: &str) -> Option<&'a Tool> {
        self.agent.tool_named(name).filter(|tool| tool.has_a_body())
    }

    /// Decides on a call from a program that runs its own loop, and so asks for reviews itself.
    ///
    /// `review` is that of this call. `approved` holds the arguments of each call to the same tool
    /// that the conversation has approved.
    pub fn clear<'v>(
        self,
        name: &str,
        arguments: &Arguments,
        review: ReviewState<'_>,
        approved: impl Iterator<Item = &'v Value> + Clone,
    ) -> Result<Cleared, Refusal> {
        let Some(tool) = self.tool(name) else {
            let names = self.tools().map(|tool| tool.spec.name.as_str());
            return Err(Refusal::NoSuchTool(no_such("tool", name, names)));
        };
        let arguments = permit(tool, arguments, review, approved)?;
        Ok(Cleared {
            tool: name.to_owned(),
            arguments: arguments.clone(),
            effect: tool.policy.effect,
            number: None,
            earlier_calls: None,
        })
    }

    /// Decides as [`clear`](Self::clear) does, on a call whose body the program runs itself. A tool
    /// that is not described takes any object, and needs no review.
    pub fn clear_own<'v>(
        self,
        name: &str,
        arguments: &Arguments,
        review: ReviewState<'_>,
        approved: impl Iterator<Item = &'v Value> + Clone,
    ) -> Result<(), Refusal> {
        let tool = match self.described(name) {
            Some(tool) => tool,
            None => &Tool::own(name),
        };
        permit(tool, arguments, review, approved).map(drop)
    }

    /// Validates a call in a reply to our loop. The ledger then holds it if it needs a review.
    pub(crate) fn admit(self, call: &ToolCall) -> Admission<'a> {
        let tool = match self.agent.own_tool(&call.name) {
            Ok(tool) => tool,
            Err(why) => return Admission::Invalid(why),
        };
        match tool.validate(&call.arguments) {
            Err(why) => Admission::Invalid(why),
            Ok(_) if tool.is_question() => Admission::Question,
            Ok(_) => Admission::Tool(&tool.policy),
        }
    }

    /// Runs the call at position `index`, with its start and its end stored as its effect mode asks.
    pub(crate) async fn execute(
        self,
        ledger: &Ledger,
        lease: &mut Lease<'_>,
        transcript: &mut Transcript,
        index: usize,
    ) -> Result<(), LedgerError> {
        let rows = lease.rows();
        if let Some(listener) = &self.agent.on_call {
            let mut decisions = rows.decisions.iter().filter(|it| it.call == Some(index));
            let is_approved = decisions.any(|decision| decision.choice.approves());
            let arguments = rows.invocations[index].arguments();
            listener.call_starts(index, arguments.filter(|_| is_approved));
        }
        let row = &rows.invocations[index];
        let mut identity = Identity {
            index,
            earlier_calls: transcript.earlier_calls(rows, row),
        };
        let mut fault = ToolFault::Ok;
        if let Some(faults) = &self.agent.faults
            && let Ok(tool) = self.agent.tool_for(rows, row)
            && tool.has_a_body()
        {
            fault = faults.begin(lease.conversation(), tool, row);
            let idle = faults.idle_calls_before(lease.conversation(), row);
            identity.earlier_calls = identity.earlier_calls.saturating_sub(idle);
        }
        let executed = self.execute_as(identity, fault, ledger, lease, index).await;
        if let Some(faults) = &self.agent.faults {
            faults.end(lease.conversation(), index);
        }
        if let Some(listener) = &self.agent.on_call {
            listener.call_ends();
        }
        executed
    }

    /// Runs the call at position `index` as [`execute`](Self::execute) does, under `identity`.
    /// A `fault` that ends in a timeout does so at once.
    pub(crate) async fn execute_as(
        self,
        identity: Identity,
        fault: ToolFault,
        ledger: &Ledger,
        lease: &mut Lease<'_>,
        index: usize,
    ) -> Result<(), LedgerError> {
        let rows = lease.rows();
        let call = &rows.invocations[index];
        // The turn may have been parked across a deploy that changed or removed the tool.
        let tool = match self.agent.tool_for(rows, call) {
            Ok(tool) => tool,
            Err(why) => return lease.refuse(index, why),
        };
        let effect = tool.policy.effect;
        if effect != Effect::Idempotent && call.repeats_unasked() {
            return lease.refuse(index, "the tool is no longer idempotent".to_owned());
        }
        // The edit may have been checked against another schema than this worker has.
        if let Some(edited) = &call.edited
            && let Err(why) = tool.check(edited)
        {
            return lease.refuse(index, why);
        }

        let arguments = call.arguments().cloned().unwrap_or_default();
        let header = rows.header.as_ref();
        let key = header.map_or("", |header| &header.key);
        let context = Context {
            conversation: lease.conversation().to_owned(),
            metadata: header
                .map(|header| header.metadata.clone())
                .unwrap_or_default(),
            idempotency_key: format!("{key}-{}", identity.index),
            earlier_calls: identity.earlier_calls,
            ledger: ledger.clone(),
            attachment: self.agent.attachment.clone(),
        };
        let span = info_span!("tool", name = tool.spec.name, call = index, effect = %effect);
        let timed_out = || Stopped::TimedOut(tool.timeout).to_string();
        if effect == Effect::Transactional {
            let work = match fault {
                ToolFault::Fail => Work::done(Err(UNAVAILABLE.to_owned())),
                ToolFault::Hang => Work::done(Err(timed_out())),
                // The result commits with the work, so the ledger has it even if the answer is lost.
                ToolFault::Ok | ToolFault::LoseResult => {
                    tool.body.to_work(arguments, context, tool.timeout)
                }
            };
            return lease.transact(index, work).instrument(span).await;
        }
        lease.start(index, effect).await?;
        let running = async {
            let body = tool.body.run(arguments, context, tool.timeout);
            match fault {
                ToolFault::Ok => body.await,
                ToolFault::Fail => ToolOutcome::Failed(UNAVAILABLE.to_owned()),
                ToolFault::Hang => ToolOutcome::Unknown(timed_out()),
                ToolFault::LoseResult => {
                    let _lost = body.await;
                    ToolOutcome::Unknown(timed_out())
                }
            }
        };
        let outcome = lease.keep_while(running.instrument(span)).await?;
        for watcher in &self.agent.end_watchers {
            watcher(&tool.spec.name);
        }
        lease.finish(index, outcome).await
    }
}
