//! The `agent` setting: what is under test in place of the built-in loop.

use std::collections::BTreeMap;
use std::sync::Arc;

use dryturn_bridge::{Background, Protocol};
use dryturn_messages::WrittenJson;
use serde::Deserialize;

use super::headers;
use crate::file::yaml::{At, Form, NoKeys, Source};
use crate::subject::{RunningService, Subject};
use crate::{HttpAgent, LoadError, Outside, PythonAgent};

/// A program in any language, a Python object or a service. It takes `run`, `python` or `http`.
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
    /// How to ask a service. With `run` it is started for each run, and else it is running already.
    http: Option<At<HttpSpec>>,
    /// Fixed replies to requests that are no part of the conversation.
    #[serde(default)]
    background: Vec<Background>,
    /// The tools that it runs itself, and that are harmless to repeat after a crash.
    #[serde(default)]
    idempotent: Vec<String>,
}

/// The request that gives a service each input.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct HttpSpec {
    /// Where to POST. With `run`, it begins with `http://127.0.0.1:${DRYTURN_PORT}`.
    url: String,
    /// The JSON to send. `${INPUT}` and `${CONVERSATION}` are filled into its strings.
    body: WrittenJson,
    /// The path to the answer in the reply, such as `choices.0.text`. The default is the whole reply.
    answer: Option<String>,
    /// Headers by name. `${NAME}` is filled into them, as into `url`.
    headers: Option<BTreeMap<String, At<Form<NoKeys>>>>,
    /// With `run`: how long the service must be quiet after its last reply. The default is `1s`.
    settle: Option<At<String>>,
}

pub(super) fn subject(
    spec: At<Box<AgentSpec>>,
    source: &Source,
) -> Result<Arc<dyn Subject>, LoadError> {
    let place = source.place(&spec);
    let spec = *spec.value;
    if spec.python.is_none() && (spec.interpreter.is_some() || spec.warm.is_some()) {
        return Err(place.error("`interpreter` and `warm` go with `python`, not `run` or `http`"));
    }
    if spec.http.is_some() && spec.protocol.is_some() {
        return Err(place.error("a service has no `protocol`"));
    }
    let mut outside = match (spec.run, spec.python, spec.http) {
        (Some(argv), None, Some(http)) => {
            let place = source.place(&http);
            let command = source.command(argv)?;
            let http = http_agent(http.value, source)?;
            http.verify_started(&command)
                .map_err(|why| place.error(why))?;
            Outside::service(command, http)
        }
        (None, None, Some(http)) => {
            if !spec.background.is_empty() || !spec.idempotent.is_empty() {
                let why = "`background` and `idempotent` cannot reach a service that is already \
                           running; remove them, or have dryturn start it with `run`";
                return Err(place.error(why));
            }
            let place = source.place(&http);
            let service = RunningService(http_agent(http.value, source)?);
            service.verify().map_err(|why| place.error(why))?;
            return Ok(Arc::new(service));
        }
        (Some(argv), None, None) => {
            Outside::new(source.command(argv)?).protocol(spec.protocol.unwrap_or_default())
        }
        (None, Some(target), None) => {
            if spec.protocol.is_some() {
                return Err(place.error("`protocol` goes with `run`, not `python`"));
            }
            Outside::python(python(target, spec.interpreter, spec.warm, source)?)
        }
        _ => {
            return Err(place.error(
                "an `agent` takes either `run` or `python`, or `http` with or without `run`",
            ));
        }
    };
    for tool in spec.idempotent {
        outside = outside.idempotent(tool);
    }
    for reply in spec.background {
        outside = outside.background(reply);
    }
    Ok(Arc::new(outside))
}

fn http_agent(spec: HttpSpec, source: &Source) -> Result<HttpAgent, LoadError> {
    let mut http = HttpAgent::new(spec.url, spec.body.value);
    if let Some(path) = spec.answer {
        http = http.answer(path);
    }
    for (name, value) in spec.headers.unwrap_or_default() {
        let template = headers::template(&name, value, source)?;
        http = http.header(name, template);
    }
    if let Some(quiet) = spec.settle {
        http = http.settle(source.duration(quiet)?);
    }
    Ok(http)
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
