//! An agent as a tool of another.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use dryturn_ledger::{Effect, Invocation, MAIN_AGENT, Rows};
use dryturn_messages::Schema;
use dryturn_trajectory::Record;
use serde_json::{Value, json};

use crate::body::Kind;
use crate::tool::DEFAULT_TIMEOUT;
use crate::{Agent, AgentError, Body, Tool};

/// How many levels of sub-agents an agent may have below it.
pub const MAX_SUB_AGENT_DEPTH: usize = 8;

type Editor = Arc<dyn Fn(&mut Value) + Send + Sync>;

/// The body of a tool that is an agent.
#[derive(Clone)]
pub(crate) struct SubAgent {
    pub(crate) agent: Agent,
    /// Each may change its answer, as it would a body's result.
    pub(crate) editors: Vec<Editor>,
}

impl Tool {
    /// A sub-agent. It is given the argument `task` as its only message, and its answer is the result.
    /// With other [`parameters`](Self::parameters), its message is the arguments as JSON.
    ///
    /// It works in its parent's turn and conversation. So its reviews, questions and calls in doubt
    /// park that turn, and its calls are in that record, with `name` as their `agent`.
    ///
    /// ```
    /// use std::sync::Arc;
    ///
    /// use dryturn_agent::{Agent, Approval, Tool};
    /// use dryturn_hitl::{Driver, approve};
    /// use dryturn_ledger::{Ledger, Reply};
    /// use dryturn_model::ScriptedModel;
    /// use serde_json::{Value, json};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let refund = Tool::new("refund", async |_: Value, _| Ok("paid")).approval(Approval::Always);
    /// let billing = Agent::new().instructions("You handle refunds.").tool(refund);
    /// let desk = Agent::new().tool(Tool::agent("billing", billing).description("Handles refunds."));
    ///
    /// let model = ScriptedModel::new([
    ///     Reply::call("billing", json!({"task": "Refund order 7."})),
    ///     Reply::call("refund", json!({"order": 7})),
    ///     Reply::text("Order 7 is refunded."),
    ///     Reply::text("Your refund is on its way."),
    /// ]);
    /// let mut driver = Driver::new(desk.open(Ledger::in_memory()?.conversation("c"), Arc::new(model))?);
    /// assert!(driver.send("Refund me.").await?.is_pause());
    /// driver.respond(approve("refund")).await?;
    /// assert!(driver.record().await?.trajectory.calls[1].is_by("billing"));
    /// # Ok(()) }
    /// ```
    pub fn agent(name: &str, agent: Agent) -> Self {
        static TASK: LazyLock<Result<Schema, String>> = LazyLock::new(|| {
            let task = json!({
                "type": "string",
                "minLength": 1,
                "description": "What to do, with all that is needed to do it.",
            });
            let schema =
                json!({"type": "object", "properties": {"task": task}, "required": ["task"]});
            Schema::try_from(schema)
        });
        let sub_agent = SubAgent {
            agent,
            editors: Vec::new(),
        };
        Self::untyped(name, Body(Kind::Agent(Arc::new(sub_agent)))).with_schema(TASK.clone())
    }

    /// The agent that it is, if it is one.
    pub fn sub_agent(&self) -> Option<&Agent> {
        match &self.body.0 {
            Kind::Agent(sub_agent) => Some(&sub_agent.agent),
            _ => None,
        }
    }

    /// Whether approvals, checks and searches, which know a tool by its name, can take it for `other`.
    fn is_like(&self, other: &Self) -> bool {
        if self.is_question() && other.is_question() {
            return true;
        }
        Arc::ptr_eq(&self.identity, &other.identity)
            && self.spec.parameters == other.spec.parameters
            && self.policy.effect == other.policy.effect
    }

    /// Checks that this tool, which is the sub-agent `agent`, has no setting without effect.
    fn verify_sub_agent(&self, agent: &Agent) -> Result<(), AgentError> {
        let why = if self.spec.name == MAIN_AGENT {
            "records give that name to the outermost agent; choose another"
        } else if self.policy.effect != Effect::default() || self.timeout != DEFAULT_TIMEOUT {
            "a sub-agent has no `effect` or `timeout` of its own; set those on its tools"
        } else if !agent.budget.is_unlimited() {
            "a sub-agent spends from its parent's turn; set the budget on the outermost agent"
        } else if agent.has_hooks() {
            "a sub-agent has the attachment, listeners and faults of the outermost agent; set them there"
        } else {
            return Ok(());
        };
        Err(self.fault(why))
    }
}

/// The message that `call` gives its sub-agent.
pub(crate) fn task_of(call: &Invocation) -> String {
    let arguments = call.arguments().unwrap_or(&Value::Null);
    let has_one_field = arguments.as_object().is_some_and(|it| it.len() == 1);
    match arguments["task"].as_str() {
        Some(task) if has_one_field => task.to_owned(),
        _ => arguments.to_string(),
    }
}

impl Agent {
    fn sub_agents(&self) -> impl Iterator<Item = &Self> {
        self.tools().iter().filter_map(Tool::sub_agent)
    }

    /// Whether one of its tools is an agent.
    pub fn has_sub_agents(&self) -> bool {
        self.sub_agents().next().is_some()
    }

    /// Its own tools, and then those of its sub-agents at any depth. A name may come several times.
    pub fn all_tools(&self) -> Vec<&Tool> {
        let mut tools: Vec<&Tool> = self.tools().iter().collect();
        for sub_agent in self.sub_agents() {
            tools.extend(sub_agent.all_tools());
        }
        tools
    }

    /// The agent that records call `name`: itself as `main`, or a sub-agent at any depth.
    pub fn agent_named(&self, name: &str) -> Option<&Self> {
        if name == MAIN_AGENT {
            return Some(self);
        }
        self.tool_named(name)?.sub_agent()
    }

    /// The first of [`all_tools`](Self::all_tools) that has this name.
    pub(crate) fn tool_named(&self, name: &str) -> Option<&Tool> {
        let own = self.tools().iter().find(|tool| tool.spec.name == name);
        own.or_else(|| self.sub_agents().find_map(|it| it.tool_named(name)))
    }

    /// Lets `change` alter each of its tools, and each of its sub-agents' tools. It must alter the tools
    /// of one name alike.
    pub fn change_tools(mut self, mut change: impl FnMut(&mut Tool)) -> Self {
        self.change_each(&mut change);
        self
    }

    fn change_each(&mut self, change: &mut dyn FnMut(&mut Tool)) {
        for tool in Arc::make_mut(&mut self.tools) {
            if let Kind::Agent(sub_agent) = &mut tool.body.0 {
                Arc::make_mut(sub_agent).agent.change_each(change);
            }
            let identity = tool.identity.clone();
            change(tool);
            tool.identity = identity;
        }
    }

    /// The tool that `call` is for, among those of the agent that made it.
    pub(crate) fn tool_for(&self, rows: &Rows, call: &Invocation) -> Result<&Tool, String> {
        let caller = match rows.parent_of(call) {
            Some(parent) => &self.sub_agent_for(rows, parent)?.agent,
            None => self,
        };
        caller.own_tool(&call.call.name)
    }

    /// The sub-agent that `call` is for. A deploy may have removed it since the call was made.
    pub(crate) fn sub_agent_for(
        &self,
        rows: &Rows,
        call: &Invocation,
    ) -> Result<&SubAgent, String> {
        match &self.tool_for(rows, call)?.body.0 {
            Kind::Agent(sub_agent) => Ok(sub_agent),
            _ => Err(format!("{} is no longer a sub-agent", call.call.name)),
        }
    }

    /// Checks its sub-agents, which are `depth` levels below the outermost agent.
    pub(crate) fn verify_sub_agents(&self, depth: usize) -> Result<(), AgentError> {
        for tool in self.tools() {
            let Some(agent) = tool.sub_agent() else {
                continue;
            };
            if depth > MAX_SUB_AGENT_DEPTH {
                let why =
                    format!("it is past the limit of {MAX_SUB_AGENT_DEPTH} levels of sub-agents");
                return Err(tool.fault(&why));
            }
            tool.verify_sub_agent(agent)?;
            agent.verify_own_tools()?;
            agent.verify_sub_agents(depth + 1)?;
        }
        Ok(())
    }

    /// Checks that a name stands for one tool, whichever agent has it.
    pub(crate) fn verify_shared_names(&self) -> Result<(), AgentError> {
        let mut by_name = HashMap::new();
        for tool in self.all_tools() {
            if !tool.is_like(by_name.entry(&tool.spec.name).or_insert(tool)) {
                return Err(tool.fault(
                    "another agent has a different tool of its name; rename one, or give both \
                     agents clones of one finished tool",
                ));
            }
        }
        Ok(())
    }

    /// Lists in `record` the agents that could have acted, so that a check can hold of one that never did.
    pub(crate) fn name_agents_in(&self, record: &mut Record) {
        if !self.has_sub_agents() {
            return;
        }
        let trajectory = &mut record.trajectory;
        trajectory.agents = vec![MAIN_AGENT.to_owned()];
        for tool in self.all_tools() {
            if tool.sub_agent().is_some() && !trajectory.agents.contains(&tool.spec.name) {
                trajectory.agents.push(tool.spec.name.clone());
            }
        }
        for call in &mut trajectory.calls {
            call.agent.get_or_insert_with(|| MAIN_AGENT.to_owned());
        }
    }
}
