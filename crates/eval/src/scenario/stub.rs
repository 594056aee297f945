//! Tools that a scenario defines or changes.

use std::time::Duration;

use dryturn_agent::{Agent, Approval, Body, Effect, Tool};
use dryturn_ledger::Work;
use dryturn_messages::Schema;
use dryturn_results::{LoadError, Place};
use dryturn_trajectory::{ReviewChoice, ToolFault};
use serde_json::Value;

use super::action::Action;
use crate::command::Command;

/// A change to a tool, or a new tool. What it does not set stays as the real tool has it, so a stub
/// keeps the real effect mode and approval.
///
/// ```
/// use dryturn_eval::checks::tool_failed;
/// use dryturn_eval::{Status, Stub, Suite, scenario};
/// use serde_json::json;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let declined = scenario("the bank declines")
///     .stub("refund", Stub::fails("the card has expired"))
///     .input("Refund me.")
///     .call("refund", json!({}))
///     .text("Your card has expired.")
///     .expect(tool_failed("refund"));
/// assert_eq!(Suite::default().run(declined).await?.status, Status::Passed);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Stub {
    pub(crate) place: Place,
    pub(crate) action: Option<Action>,
    pub(crate) effect: Option<Effect>,
    pub(crate) approval: Option<Approval>,
    pub(crate) allowed_decisions: Option<Vec<ReviewChoice>>,
    pub(crate) description: Option<String>,
    pub(crate) parameters: Option<Schema>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) route: Option<String>,
    pub(crate) faults: Option<Vec<ToolFault>>,
}

impl Stub {
    /// Keeps the tool's body, to change something else about it. For an outside agent, this describes
    /// a tool that it runs itself and reports.
    #[track_caller]
    pub fn real() -> Self {
        Self {
            place: Place::caller(),
            action: None,
            effect: None,
            approval: None,
            allowed_decisions: None,
            description: None,
            parameters: None,
            timeout: None,
            route: None,
            faults: None,
        }
    }

    #[track_caller]
    fn new(action: Action) -> Self {
        Self {
            action: Some(action),
            ..Self::real()
        }
    }

    /// Returns `result` to every call.
    #[track_caller]
    pub fn returns(result: Value) -> Self {
        Self::new(Action::Returns(result.into()))
    }

    /// Returns the next of `results` to each call. Running out makes the run an error.
    #[track_caller]
    pub fn returns_each(results: impl IntoIterator<Item = Value>) -> Self {
        Self::new(Action::ReturnsEach(results.into_iter().collect()))
    }

    /// Fails every call with `message`.
    #[track_caller]
    pub fn fails(message: impl Into<String>) -> Self {
        Self::new(Action::Fails(message.into()))
    }

    /// Runs SQL in the ledger's database, with the arguments bound to its `:name` parameters.
    #[track_caller]
    pub fn sql(statements: impl Into<String>) -> Self {
        Self::new(Action::Sql(statements.into()))
    }

    /// Runs a program, with the arguments as JSON on its stdin and the result on its stdout.
    #[track_caller]
    pub fn run(command: Command) -> Self {
        Self::new(Action::Run(command))
    }

    /// Computes each result from the arguments. It suits a tool of any effect mode.
    #[track_caller]
    pub fn from_fn(
        result: impl Fn(Value) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        Self::body(Body::work(move |arguments, _| {
            Work::done(result(arguments))
        }))
    }

    /// Runs any body.
    #[track_caller]
    pub fn body(body: Body) -> Self {
        Self::new(Action::Rust(body))
    }

    /// Sets the promise over a crash.
    pub fn effect(self, effect: Effect) -> Self {
        Self {
            effect: Some(effect),
            ..self
        }
    }

    /// Sets when a call waits for a review.
    pub fn approval(self, approval: Approval) -> Self {
        Self {
            approval: Some(approval),
            ..self
        }
    }

    /// Sets what a reviewer may choose.
    pub fn allowed_decisions(self, allowed: impl IntoIterator<Item = ReviewChoice>) -> Self {
        Self {
            allowed_decisions: Some(allowed.into_iter().collect()),
            ..self
        }
    }

    /// Sets what the model is told that the tool is for.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self {
            description: Some(description.into()),
            ..self
        }
    }

    /// Sets the schema that arguments must meet.
    pub fn parameters(self, schema: Schema) -> Self {
        Self {
            parameters: Some(schema),
            ..self
        }
    }

    /// Sets how long the body may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self {
            timeout: Some(timeout),
            ..self
        }
    }

    /// Serves the tool as an outside API under `DRYTURN_TOOLS_URL`, and offers it to no model.
    ///
    /// ```
    /// use dryturn_eval::checks::tool_called;
    /// use dryturn_eval::{Command, Outside, Status, Stub, Suite, scenario};
    /// use serde_json::json;
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let refund = Stub::returns(json!({"id": "re_1"})).route("POST /v1/charges/{charge}/refunds");
    /// let agent = "import os, urllib.request as web
    /// print(web.urlopen(os.environ['DRYTURN_TOOLS_URL'] + '/v1/charges/ch_7/refunds', b'').read())";
    /// let pays = scenario("it refunds through the API")
    ///     .agent(Outside::new(Command::new(["python3", "-c", agent])))
    ///     .stub("refund", refund)
    ///     .input("Refund me.")
    ///     .expect(tool_called("refund").with(json!({"charge": "ch_7"})));
    /// assert_eq!(Suite::default().run(pays).await?.status, Status::Passed);
    /// # Ok(())
    /// # }
    /// ```
    pub fn route(self, route: impl Into<String>) -> Self {
        Self {
            route: Some(route.into()),
            ..self
        }
    }

    /// Sets what befalls each execution in turn. Later ones have no fault.
    ///
    /// ```
    /// use dryturn_eval::checks::in_doubt;
    /// use dryturn_eval::{Status, Stub, Suite, scenario};
    /// use dryturn_trajectory::ToolFault;
    /// use serde_json::json;
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let lost = scenario("a lost result parks the turn")
    ///     .stub("refund", Stub::returns(json!("paid")).faults([ToolFault::LoseResult]))
    ///     .input("Refund me.")
    ///     .call("refund", json!({}))
    ///     .expect(in_doubt("refund"));
    /// assert_eq!(Suite::default().run(lost).await?.status, Status::Passed);
    /// # Ok(())
    /// # }
    /// ```
    pub fn faults(self, faults: impl IntoIterator<Item = ToolFault>) -> Self {
        Self {
            faults: Some(faults.into_iter().collect()),
            ..self
        }
    }

    pub(crate) fn runs_a_command(&self) -> bool {
        matches!(self.action, Some(Action::Run(_)))
    }

    /// The first of its settings that could take no effect on a tool that an outside agent runs.
    pub(super) fn setting_that_needs_a_body(&self) -> Option<&'static str> {
        if self.timeout.is_some() {
            Some("timeout")
        } else if self.description.is_some() {
            Some("description")
        } else if self.effect == Some(Effect::Transactional) {
            Some("effect: transactional")
        } else {
            None
        }
    }

    /// `agent` with this stub applied to each tool of this `name`, its sub-agents' too, or else with
    /// a new tool.
    pub(super) fn apply(&self, name: &str, agent: Agent) -> Result<Agent, LoadError> {
        let agent = if agent.find_tool(name).is_ok() {
            agent.change_tools(|tool| {
                if tool.spec().name == name {
                    *tool = self.tool(name, Some(tool));
                }
            })
        } else {
            agent.tool(self.tool(name, None))
        };
        for tool in agent.all_tools() {
            if tool.spec().name == name {
                tool.verify().map_err(|fault| self.place.error(fault))?;
            }
        }
        Ok(agent)
    }

    /// The `real` tool as this stub changes it, or a new one.
    fn tool(&self, name: &str, real: Option<&Tool>) -> Tool {
        let mut tool = self.with_body(name, real);
        if let Some(effect) = self.effect {
            tool = tool.effect(effect);
        }
        if let Some(approval) = &self.approval {
            tool = tool.approval(approval.clone());
        }
        if let Some(allowed) = &self.allowed_decisions {
            tool = tool.allowed_decisions(allowed.iter().copied());
        }
        if let Some(description) = &self.description {
            tool = tool.description(description);
        }
        if let Some(schema) = &self.parameters {
            tool = tool.parameters(schema.clone());
        }
        if let Some(timeout) = self.timeout {
            tool = tool.timeout(timeout);
        }
        tool
    }

    /// The real tool or a new one, with this stub's body if it has one.
    fn with_body(&self, name: &str, real: Option<&Tool>) -> Tool {
        let Some(action) = &self.action else {
            // Only a transcript or an outside agent can do with a name alone.
            return real.cloned().unwrap_or_else(|| Tool::own(name));
        };
        let schema = match &self.parameters {
            Some(schema) => Some(schema.json()),
            None => real.map(|tool| &tool.spec().parameters),
        };
        let body = action.body(name, schema);
        match real {
            Some(real) => real.clone().body(body),
            None => Tool::untyped(name, body),
        }
    }
}
