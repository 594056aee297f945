//! Tools that a scenario defines or changes.

use std::sync::Arc;
use std::time::Duration;

use dryturn_agent::{Agent, Approval, Body, Context, Effect, Tool, ToolError};
use dryturn_ledger::Work;
use dryturn_messages::{Schema, parse_json};
use dryturn_text::counted;
use dryturn_trajectory::ReviewChoice;
use serde_json::Value;

use crate::command::Exit;
use crate::{Command, LoadError, Place, World};

/// A change to a tool, or a new tool. What it does not set stays as the real tool has it, so a stub
/// keeps the real effect mode and approval.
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
}

#[derive(Clone)]
pub(crate) enum Action {
    Returns(Value),
    ReturnsEach(Vec<Value>),
    Fails(String),
    Sql(String),
    Run(Command),
    Rust(Body),
}

impl Stub {
    /// Keeps the tool's body, to change something else about it.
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
        Self::new(Action::Returns(result))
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

    pub(crate) fn runs_a_command(&self) -> bool {
        matches!(self.action, Some(Action::Run(_)))
    }

    /// The tool that `agent` has under `name`, as this stub changes it.
    pub(crate) fn apply(self, name: &str, agent: &Agent) -> Result<Tool, LoadError> {
        let real = agent.find_tool(name).cloned();
        let schema = self
            .parameters
            .as_ref()
            .map(Schema::json)
            .or(real.as_ref().ok().map(|tool| &tool.spec().parameters));
        let tool = match (
            self.action.map(|action| action.into_body(name, schema)),
            real,
        ) {
            (Some(body), Ok(real)) => real.body(body),
            (Some(body), Err(_)) => Tool::untyped(name, body),
            (None, Ok(real)) => real,
            (None, Err(unknown)) => {
                let cause = format!(
                    "`{name}` needs a body: `returns`, `returns_each`, `fails`, `sql` or `run`. To change an existing tool, note that {unknown}"
                );
                return Err(self.place.error(cause));
            }
        };
        let tool = self.effect.into_iter().fold(tool, Tool::effect);
        let tool = self.approval.into_iter().fold(tool, Tool::approval);
        let tool = self
            .allowed_decisions
            .into_iter()
            .fold(tool, Tool::allowed_decisions);
        let tool = self.description.into_iter().fold(tool, Tool::description);
        let tool = self.parameters.into_iter().fold(tool, Tool::parameters);
        let tool = self.timeout.into_iter().fold(tool, Tool::timeout);
        tool.verify().map_err(|fault| self.place.error(fault))?;
        Ok(tool)
    }
}

impl Action {
    fn into_body(self, name: &str, schema: Option<&Value>) -> Body {
        let name = name.to_owned();
        match self {
            Self::Rust(body) => body,
            Self::Returns(result) => Body::work(move |_, _| Work::done(Ok(result.clone()))),
            Self::Fails(message) => Body::work(move |_, _| Work::done(Err(message.clone()))),
            Self::ReturnsEach(results) => Body::work(move |_, context| {
                Work::done(results.get(context.earlier_calls).cloned().ok_or_else(|| {
                    let (given, call) = (counted(results.len(), "result"), context.earlier_calls + 1);
                    break_run(&context, format!("`returns_each` of {name} ran out: it has {given}, and this is call {call}"))
                }))
            }),
            Self::Sql(sql) => {
                let declared = schema.and_then(|schema| schema.get("properties")?.as_object());
                let declared: Vec<String> = declared
                    .into_iter()
                    .flat_map(|properties| properties.keys().cloned())
                    .collect();
                Body::work(move |mut arguments, _| {
                    // The schema has passed the call, so a declared argument that is missing is optional.
                    if let Value::Object(given) = &mut arguments {
                        declared
                            .iter()
                            .for_each(|key| _ = given.entry(key).or_insert(Value::Null));
                    }
                    Work::statements(&sql, arguments)
                })
            }
            Self::Run(command) => {
                let command = Arc::new(command);
                Body::new(move |arguments: Value, context| run(command.clone(), arguments, context))
            }
        }
    }
}

/// A fault in the scenario must not pass for a tool's error, which a check might even expect.
fn break_run(context: &Context, why: String) -> String {
    if let Some(world) = context.attached::<World>() {
        world.report_fault(why.clone());
    }
    why
}

async fn run(
    command: Arc<Command>,
    arguments: Value,
    context: Context,
) -> Result<Value, ToolError> {
    let world = context
        .attached::<World>()
        .ok_or_else(|| ToolError::new("a `run` tool needs a scenario's world"))?;
    let ran = command
        .run(
            &world,
            Some(&context.idempotency_key),
            format!("{arguments}\n").as_bytes(),
        )
        .await;
    let output = ran.map_err(|why| ToolError::new(break_run(&context, why)))?;
    match output.exit {
        Exit::Success => Ok(parse_json(&output.stdout)
            .unwrap_or_else(|_| output.stdout.trim_end_matches(['\r', '\n']).into())),
        Exit::Failure(_) => Err(ToolError::new(output)),
        Exit::Killed(_) => Err(ToolError::in_doubt(output)),
    }
}
