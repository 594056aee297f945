//! The arguments of the checks on claims and sources.

use serde::Deserialize;
use serde_json::Value;

use crate::checks::{self, ClaimCheck};
use crate::file::yaml::{At, Form, NoKeys, OneOrList, Source, present};
use crate::{Check, LoadError, Place};

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ClaimSpec {
    /// A regular expression for the agent's words.
    says: String,
    /// The call that must have succeeded by then, or a list of which one is enough.
    needs: OneOrList<Form<NeededSpec>>,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct NeededSpec {
    /// The tool.
    name: String,
    /// A pattern that its arguments match, as a subset.
    #[serde(default, deserialize_with = "present")]
    arguments: Option<Value>,
    /// The sub-agent that made the call.
    #[serde(default, deserialize_with = "present")]
    agent: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TraceSpec {
    /// The tool.
    name: String,
    /// The argument, or a path such as `flights.*.number`.
    key: String,
    /// The sources: `input`, `instructions` and tools' names. The default is all of them.
    #[serde(default, deserialize_with = "present")]
    from: Option<At<Form<NoKeys>>>,
    /// Looks only at this sub-agent's calls.
    #[serde(default, deserialize_with = "present")]
    agent: Option<String>,
}

pub(super) fn claim(spec: ClaimSpec, place: &Place) -> Result<Check, LoadError> {
    let mut claim: Option<ClaimCheck> = None;
    for form in spec.needs.0 {
        let needed = match form {
            Form::Whole(needed) => needed,
            Form::Text(name) => NeededSpec {
                name,
                ..NeededSpec::default()
            },
            _ => return Err(place.error("`needs` takes a tool's name or `{name, arguments}`")),
        };
        let mut check = match claim {
            Some(claim) => claim.or(needed.name),
            None => checks::claim(&spec.says, needed.name),
        };
        if let Some(arguments) = needed.arguments {
            check = check.with(arguments);
        }
        if let Some(agent) = needed.agent {
            check = check.agent(agent);
        }
        claim = Some(check);
    }
    let claim = claim.ok_or_else(|| place.error("`needs` names no tool"))?;
    Ok(claim.into())
}

pub(super) fn traces_to(spec: TraceSpec, source: &Source) -> Check {
    let mut check = checks::traces_to(spec.name, spec.key);
    if let Some(from) = spec.from {
        check = check.from(source.list(from));
    }
    if let Some(agent) = spec.agent {
        check = check.agent(agent);
    }
    check.into()
}
