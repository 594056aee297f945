//! The bodies that a stub can give a tool.

use std::sync::Arc;

use dryturn_agent::{Body, Context, ToolError};
use dryturn_bridge::process::Exit;
use dryturn_ledger::Work;
use dryturn_messages::parse_json;
use dryturn_text::counted;
use serde_json::Value;

use crate::command::Command;
use crate::world::World;

/// What a stubbed tool does when it is called.
#[derive(Clone)]
pub(crate) enum Action {
    Returns(Arc<Value>),
    ReturnsEach(Arc<[Value]>),
    Fails(String),
    Sql(String),
    Run(Command),
    Rust(Body),
}

impl Action {
    /// The body of the tool `name`, whose arguments meet `schema`.
    pub(super) fn body(&self, name: &str, schema: Option<&Value>) -> Body {
        match self.clone() {
            Self::Rust(body) => body,
            Self::Returns(result) => Body::work(move |_, _| Work::done(Ok(Value::clone(&result)))),
            Self::Fails(message) => Body::work(move |_, _| Work::done(Err(message.clone()))),
            Self::ReturnsEach(results) => returns_each(name.to_owned(), results),
            Self::Sql(statements) => sql(statements, schema),
            Self::Run(command) => {
                Body::new(move |arguments, context| run(command.clone(), arguments, context))
            }
        }
    }
}

fn returns_each(name: String, results: Arc<[Value]>) -> Body {
    Body::work(move |_, context| {
        if let Some(result) = results.get(context.earlier_calls) {
            return Work::done(Ok(result.clone()));
        }
        let given = counted(results.len(), "result");
        let call = context.earlier_calls + 1;
        let why =
            format!("`returns_each` of {name} ran out: it has {given}, and this is call {call}");
        report_fault(&context, &why);
        Work::done(Err(why))
    })
}

fn sql(statements: String, schema: Option<&Value>) -> Body {
    let properties = schema.and_then(|schema| schema.get("properties")?.as_object());
    let declared: Vec<String> = match properties {
        Some(properties) => properties.keys().cloned().collect(),
        None => Vec::new(),
    };
    Body::work(move |mut arguments, _| {
        // The schema has passed the call, so a declared argument that is missing is optional.
        if let Value::Object(given) = &mut arguments {
            for key in &declared {
                given.entry(key).or_insert(Value::Null);
            }
        }
        Work::statements(&statements, arguments)
    })
}

async fn run(command: Command, arguments: Value, context: Context) -> Result<Value, ToolError> {
    let Some(world) = context.attached::<World>() else {
        return Err(ToolError::new("a `run` tool needs a scenario's world"));
    };
    let variables = [("DRYTURN_IDEMPOTENCY_KEY", context.idempotency_key.as_str())];
    let finished = match world
        .run(&command, &variables, &format!("{arguments}\n"))
        .await
    {
        Ok(finished) => finished,
        Err(cannot_run) => {
            report_fault(&context, &cannot_run.to_string());
            return Err(cannot_run.into());
        }
    };
    match finished.exit {
        Exit::Success => Ok(json_or_text(&finished.stdout)),
        Exit::Failure(_) => Err(ToolError::new(finished)),
        Exit::Killed(_) => Err(ToolError::in_doubt(finished)),
    }
}

fn json_or_text(stdout: &str) -> Value {
    parse_json(stdout).unwrap_or_else(|_| stdout.trim_end_matches(['\r', '\n']).into())
}

/// Makes the run an error. A fault in the scenario must not pass for a tool's own error, which a
/// check might even expect.
fn report_fault(context: &Context, why: &str) {
    if let Some(world) = context.attached::<World>() {
        world.report_fault(why.to_owned());
    }
}
