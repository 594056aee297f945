//! The steps of `script`.

use dryturn_messages::{ModelFault, Reply, Stop, ToolCall, Usage, json_text};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::LoadError;
use crate::file::yaml::{At, Form, Source, present};
use crate::world::Step;

/// One reply of the model, or a fault in place of one.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StepSpec {
    /// What it says.
    text: Option<String>,
    /// A tool that it calls.
    call: Option<At<Form<CallSpec>>>,
    /// Several that it calls at once.
    calls: Option<Vec<At<Form<CallSpec>>>>,
    /// Its structured answer.
    #[serde(default, deserialize_with = "present")]
    data: Option<Value>,
    /// The tokens that it is taken to cost.
    usage: Option<Usage>,
    /// `cut_off` or `refused`, for a reply that is not whole.
    #[serde(default)]
    stop: Stop,
    /// How it fails in place of a reply: a status from 400 to 599, `disconnect` or `garbage`.
    #[serde(default, deserialize_with = "present")]
    #[schemars(schema_with = "error_schema")]
    error: Option<At<Value>>,
    /// How long it waits before it replies or fails, such as `30s`.
    delay: Option<At<String>>,
    /// It goes only to a request whose system prompt has this text.
    when: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct CallSpec {
    /// The tool.
    name: String,
    /// An object, or text as a provider would send it.
    arguments: Option<Value>,
    /// The provider's id for the call.
    id: Option<String>,
}

pub(super) fn step(step: At<StepSpec>, source: &Source) -> Result<Step, LoadError> {
    let place = source.place(&step);
    let step = step.value;
    let mut calls = Vec::new();
    if let Some(call) = step.call {
        calls.push(tool_call(call, source)?);
    }
    for call in step.calls.unwrap_or_default() {
        calls.push(tool_call(call, source)?);
    }
    calls.shrink_to_fit();
    let error = step.error.map(|it| fault(it, source)).transpose()?;
    let delay = step.delay.map(|it| source.duration(it)).transpose()?;
    let has_a_reply = step.text.is_some() || step.data.is_some() || !calls.is_empty();
    if error.is_none() && !has_a_reply {
        return Err(place.error("a step needs `text`, `call`, `calls`, `data` or `error`"));
    }
    if error.is_some() && (has_a_reply || step.usage.is_some() || step.stop != Stop::Finished) {
        return Err(place.error(
            "`error` comes in place of a reply, so only `delay` and `when` can stand beside it; \
             give the reply a step of its own",
        ));
    }
    if step.data.is_some() && !calls.is_empty() {
        return Err(place.error("`data` ends the turn, so its step cannot call a tool"));
    }
    let mut reply = Reply::default();
    reply.text = step.text.unwrap_or_default();
    reply.data = step.data;
    reply.calls = calls;
    reply.usage = step.usage;
    reply.stop = step.stop;
    Ok(Step {
        reply,
        error,
        delay,
        when: step.when,
    })
}

fn fault(written: At<Value>, source: &Source) -> Result<ModelFault, LoadError> {
    let fault = json_text(&written.value).parse();
    fault.map_err(|why: String| source.place(&written).error(why))
}

fn error_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"anyOf": [
        {"type": "integer", "minimum": 400, "maximum": 599},
        {"type": "string", "enum": ["disconnect", "garbage"]},
    ]})
}

fn tool_call(form: At<Form<CallSpec>>, source: &Source) -> Result<ToolCall, LoadError> {
    let call = source.whole(form, |name| {
        Some(CallSpec {
            name: name?,
            arguments: None,
            id: None,
        })
    })?;
    Ok(ToolCall::new(
        call.id.unwrap_or_default(),
        call.name,
        call.arguments.unwrap_or(json!({})),
    ))
}
