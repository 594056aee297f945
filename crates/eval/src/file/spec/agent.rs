//! The `agent` setting: what is under test in place of the built-in loop.

use std::sync::Arc;

use dryturn_bridge::{Background, Protocol};
use serde::Deserialize;

use crate::file::yaml::{At, Source};
use crate::subject::Subject;
use crate::{LoadError, Outside, PythonAgent};

/// A program in any language, or a Python object. It takes either `run` or `python`.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AgentSpec {
    /// The program and its arguments.
    run: Option<At<Vec<String>>>,
    /// With `run`: `text`, which is the default, or `jsonl` for several turns and for pauses.
    protocol: Option<Protocol>,
    /// A Python agent as `module:name`. It is imported from this file's folder.
    python: Option<At<String>>,
    /// With `python`: the program and the arguments that start Python. The default is `[python3]`.
    interpreter: Option<Vec<String>>,
    /// With `python`: `false` starts a new interpreter for each run.
    warm: Option<bool>,
    /// Fixed replies to requests that are no part of the conversation.
    #[serde(default)]
    background: Vec<Background>,
    /// The tools that it runs itself, and that are harmless to repeat after a crash.
    #[serde(default)]
    idempotent: Vec<String>,
}

pub(super) fn subject(
    spec: At<Box<AgentSpec>>,
    source: &Source,
) -> Result<Arc<dyn Subject>, LoadError> {
    let place = source.place(&spec);
    let spec = *spec.value;
    let mut outside = match (spec.run, spec.python) {
        (Some(argv), None) => {
            if spec.interpreter.is_some() || spec.warm.is_some() {
                return Err(place.error("`interpreter` and `warm` go with `python`, not `run`"));
            }
            Outside::new(source.command(argv)?).protocol(spec.protocol.unwrap_or_default())
        }
        (None, Some(target)) => {
            if spec.protocol.is_some() {
                return Err(place.error("`protocol` goes with `run`, not `python`"));
            }
            Outside::python(python(target, spec.interpreter, spec.warm, source)?)
        }
        _ => return Err(place.error("an `agent` takes either `run` or `python`")),
    };
    for tool in spec.idempotent {
        outside = outside.idempotent(tool);
    }
    for reply in spec.background {
        outside = outside.background(reply);
    }
    Ok(Arc::new(outside))
}

fn python(
    target: At<String>,
    interpreter: Option<Vec<String>>,
    warm: Option<bool>,
    source: &Source,
) -> Result<PythonAgent, LoadError> {
    let place = source.place(&target);
    let mut agent = PythonAgent::new(target.value).in_dir(source.dir());
    if let Some(argv) = interpreter {
        agent = agent.interpreter(argv);
    }
    if let Some(warm) = warm {
        agent = agent.warm(warm);
    }
    agent.verify().map_err(|why| place.error(why))?;
    Ok(agent)
}
