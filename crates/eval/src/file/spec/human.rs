//! The entries of `human`.

use dryturn_hitl::{self as hitl, Resolution, Response};
use dryturn_trajectory::Pattern;
use serde::Deserialize;
use serde_json::Value;

use super::budget::{self, BudgetSpec};
use crate::file::yaml::{At, Entry, Form, NoKeys, Source, present};
use crate::user::Human;
use crate::{LoadError, Place};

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
    /// Give new totals to a turn that has used up its budget.
    RaiseBudget(At<BudgetSpec>),
    /// Take up a turn that failed on a scripted model error.
    Resume,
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
    let response = match spec.value.0 {
        HumanSpec::Wait(duration) => return source.duration(duration).map(Human::Wait),
        HumanSpec::RaiseBudget(spec) => {
            return budget::compile(spec, source).map(Human::RaiseBudget);
        }
        HumanSpec::Resume => return Ok(Human::Resume),
        HumanSpec::Approve(form) => {
            let spec = source.whole(form, |name| {
                Some(Approve {
                    name: name?,
                    arguments: None,
                })
            })?;
            matching(hitl::approve(spec.name), spec.arguments, &place)?
        }
        HumanSpec::Reject(form) => {
            let spec = source.whole(form, |name| {
                Some(Reject {
                    name: name?,
                    arguments: None,
                    reason: None,
                })
            })?;
            let mut response = hitl::reject(spec.name);
            if let Some(reason) = spec.reason {
                response = response.because(reason);
            }
            matching(response, spec.arguments, &place)?
        }
        HumanSpec::Edit(spec) => {
            let response = hitl::edit(spec.name, spec.with.into());
            matching(response, spec.arguments, &place)?
        }
        HumanSpec::Answer(values) => hitl::answer_many(source.list(values)),
        HumanSpec::AnswerOther(text) => hitl::answer_other(text),
        HumanSpec::Cancel => hitl::cancel(),
        HumanSpec::Resolve(spec) => {
            let resolution = match spec.r#as {
                Finding::Ran => Resolution::Ran {
                    result: spec.result.unwrap_or_default(),
                },
                _ if spec.result.is_some() => {
                    return Err(place.error("only a call that `ran` has a `result`"));
                }
                Finding::Retry => Resolution::Retry,
                Finding::Abandon => Resolution::Abandon,
            };
            matching(hitl::resolve(spec.name, resolution), spec.arguments, &place)?
        }
    };
    Ok(Human::Respond(response))
}

/// Narrows `response` to the calls whose arguments match, if a pattern was written.
fn matching(
    response: Response,
    arguments: Option<Value>,
    place: &Place,
) -> Result<Response, LoadError> {
    let Some(arguments) = arguments else {
        return Ok(response);
    };
    let pattern = Pattern::parse(&arguments).map_err(|why| place.error(why))?;
    Ok(response.matching(pattern))
}
