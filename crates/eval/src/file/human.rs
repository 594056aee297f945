//! The entries of `human`.

use dryturn_hitl::{self as hitl, Resolution, Response};
use dryturn_trajectory::Pattern;
use serde::Deserialize;
use serde_json::Value;

use super::forms::{At, Entry, Form, NoKeys, present};
use super::source::Source;
use crate::LoadError;
use crate::scenario::Human;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum HumanSpec {
    /// Let a gated call run.
    Approve(At<Form<Approve>>),
    /// Refuse a gated call.
    Reject(At<Form<Reject>>),
    /// Let a gated call run with other arguments.
    Edit(Edit),
    /// Answer a question with one or more of its options, or a freeform one with text.
    Answer(At<Form<NoKeys>>),
    /// Answer a question with text that is not among its options.
    AnswerOther(String),
    /// Decline to answer a question.
    Cancel,
    /// Move the run's own clock, so that the pause may expire.
    Wait(At<String>),
    /// Settle a call in doubt.
    Resolve(Resolve),
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Approve {
    /// The tool.
    name: String,
    /// Picks one of its calls, as a subset.
    arguments: Option<Value>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Reject {
    /// The tool.
    name: String,
    /// Picks one of its calls, as a subset.
    arguments: Option<Value>,
    /// What the model is told.
    reason: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Edit {
    /// The tool.
    name: String,
    /// Picks one of its calls, as a subset.
    arguments: Option<Value>,
    /// Replaces the arguments.
    with: serde_json::Map<String, Value>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Resolve {
    /// The tool.
    name: String,
    /// Picks one of its calls, as a subset.
    arguments: Option<Value>,
    /// What was found out.
    r#as: Finding,
    /// The result of a call that ran.
    #[serde(default, deserialize_with = "present")]
    result: Option<Value>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Finding {
    /// It acted.
    Ran,
    /// Run it again.
    Retry,
    /// Go on without knowing.
    Abandon,
}

pub(super) fn compile(spec: At<Entry<HumanSpec>>, source: &Source) -> Result<Human, LoadError> {
    let place = source.place(&spec);
    let (response, picks): (Response, _) = match spec.value.0 {
        HumanSpec::Wait(duration) => return source.duration(duration).map(Human::Wait),
        HumanSpec::Approve(form) => {
            let Approve { name, arguments } = source.whole(form, |name| {
                Some(Approve {
                    name: name?,
                    arguments: None,
                })
            })?;
            (hitl::approve(name), arguments)
        }
        HumanSpec::Reject(form) => {
            let Reject {
                name,
                arguments,
                reason,
            } = source.whole(form, |name| {
                Some(Reject {
                    name: name?,
                    arguments: None,
                    reason: None,
                })
            })?;
            (
                reason
                    .into_iter()
                    .fold(hitl::reject(name), Response::because),
                arguments,
            )
        }
        HumanSpec::Edit(Edit {
            name,
            arguments,
            with,
        }) => (hitl::edit(name, with.into()), arguments),
        HumanSpec::Answer(values) => (hitl::answer_many(source.list(values)), None),
        HumanSpec::AnswerOther(text) => (hitl::answer_other(text), None),
        HumanSpec::Cancel => (hitl::cancel(), None),
        HumanSpec::Resolve(Resolve {
            name,
            arguments,
            r#as,
            result,
        }) => {
            let resolution = match (r#as, result) {
                (Finding::Ran, result) => Resolution::Ran {
                    result: result.unwrap_or_default(),
                },
                (_, Some(_)) => return Err(place.error("only a call that `ran` has a `result`")),
                (Finding::Retry, None) => Resolution::Retry,
                (Finding::Abandon, None) => Resolution::Abandon,
            };
            (hitl::resolve(name, resolution), arguments)
        }
    };
    let picks = picks
        .map(|pattern| Pattern::parse(&pattern))
        .transpose()
        .map_err(|why| place.error(why))?;
    Ok(Human::Respond(
        picks.into_iter().fold(response, Response::matching),
    ))
}
