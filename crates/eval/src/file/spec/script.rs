//! The steps of `script`.

use dryturn_messages::{Reply, ToolCall, Usage};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::LoadError;
use crate::file::yaml::{At, Form, Source, present};
use crate::world::Step;

/// One reply of the model.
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
    stop: dryturn_messages::Stop,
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
    if step.text.is_none() && step.data.is_none() && calls.is_empty() {
        return Err(place.error("a step needs `text`, `call`, `calls` or `data`"));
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
        when: step.when,
    })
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
