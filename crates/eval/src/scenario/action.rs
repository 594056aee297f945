//! The bodies that a stub can give a tool.

use std::fmt::Display;
use std::sync::Arc;

use dryturn_agent::{Body, Context, ToolError};
use dryturn_bridge::process::Exit;
use dryturn_ledger::{Defect, Work};
use dryturn_messages::{MAX_NESTING, parse_json, too_deep};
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
    /// All of it but a closure, as text to be hashed.
    pub(super) fn description(&self) -> String {
        match self {
            Self::Returns(result) => format!("returns {result}"),
            Self::ReturnsEach(results) => format!("returns each of {results:?}"),
            Self::Fails(message) => format!("fails {message:?}"),
            Self::Sql(statements) => format!("sql {statements:?}"),
            Self::Run(command) => format!("run {:?}", command.argv()),
            Self::Rust(_) => "closure".to_owned(),
        }
    }

    /// Its statements, if it is `sql`.
    pub(crate) fn sql(&self) -> Option<&str> {
        match self {
            Self::Sql(statements) => Some(statements),
            _ => None,
        }
    }

    /// The body of the tool `name`, whose arguments meet `schema`.
    pub(super) fn body(&self, name: &str, schema: Option<&Value>) -> Body {
        match self.clone() {
            Self::Rust(body) => body,
            Self::Returns(result) => Body::work(move |_, _| Work::done(Ok(Value::clone(&result)))),
            Self::Fails(message) => Body::work(move |_, _| Work::done(Err(message.clone()))),
            Self::ReturnsEach(results) => returns_each(name.to_owned(), results),
            Self::Sql(statements) => sql(name.into(), statements, schema),
            Self::Run(command) => {
                let name = name.to_owned();
                Body::new(move |arguments, context| {
                    run(name.clone(), command.clone(), arguments, context)
                })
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

fn sql(name: Arc<str>, statements: String, schema: Option<&Value>) -> Body {
    let properties = schema.and_then(|schema| schema.get("properties")?.as_object());
    let declared: Vec<String> = match properties {
        Some(properties) => properties.keys().cloned().collect(),
        None => Vec::new(),
    };
    Body::work(move |mut arguments, context| {
        // The schema has passed the call, so a declared argument that is missing is optional.
        if let Value::Object(given) = &mut arguments {
            for key in &declared {
                given.entry(key).or_insert(Value::Null);
            }
        }
        let work = Work::statements(&statements, arguments);
        let Some(world) = context.attached::<World>() else {
            return work;
        };
        // The work waits in the world's own store, so it must not keep the world alive.
        let world = Arc::downgrade(&world);
        let name = name.clone();
        let declares_arguments = !declared.is_empty();
        work.on_defect(move |defect| {
            if let Some(why) = why_broken(defect, declares_arguments)
                && let Some(world) = world.upgrade()
            {
                world.report_fault(broken(&name, why));
            }
        })
    })
}

/// What is wrong with a tool whose SQL has `defect`, unless the call is to blame.
fn why_broken(defect: &Defect, declares_arguments: bool) -> Option<String> {
    match defect {
        Defect::NoArgument(parameter) if declares_arguments => Some(format!(
            "its SQL has `{parameter}`, which its `parameters` lack; declare it there"
        )),
        // With no schema to say otherwise, the call has left out an argument.
        Defect::NoArgument(_) => None,
        Defect::TooLarge => Some(format!("{defect}; select fewer rows")),
        _ => Some(cannot_be_run(defect)),
    }
}

fn cannot_be_run(defect: &Defect) -> String {
    format!("its SQL cannot be run: {defect}")
}

/// The error about the tool `name`, whose SQL cannot be prepared for this `defect`.
pub(crate) fn broken_sql(name: &str, defect: &Defect) -> String {
    broken(name, cannot_be_run(defect))
}

fn broken(name: &str, why: impl Display) -> String {
    format!("the tool `{name}` is broken: {why}")
}

async fn run(
    name: String,
    command: Command,
    arguments: Value,
    context: Context,
) -> Result<Value, ToolError> {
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
            world.report_fault(broken(&name, &cannot_run));
            return Err(cannot_run.into());
        }
    };
    if finished.exit.is_not_runnable() || finished.lost_output {
        world.report_fault(broken(&name, format!("{command}: {finished}")));
    }
    match finished.exit {
        Exit::Success => {
            let result = json_or_text(&finished.stdout);
            if too_deep(&result) {
                let why = format!("its result nests deeper than the limit of {MAX_NESTING} levels");
                world.report_fault(broken(&name, why));
            }
            Ok(result)
        }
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
