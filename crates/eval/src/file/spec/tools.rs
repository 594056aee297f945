//! The entries of `tools`.

use dryturn_agent::{Approval, Effect};
use dryturn_messages::{Schema, WrittenJson};
use dryturn_trajectory::{Pattern, ReviewChoice, ToolFault};
use serde::Deserialize;
use serde_json::Value;

use super::schema_typos;
use crate::file::yaml::{At, Source, present};
use crate::scenario::Action;
use crate::{LoadError, Stub};

/// A tool, or a change to one.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ToolSpec {
    /// The promise over a crash. The default is `at_most_once`.
    effect: Option<Effect>,
    /// When a call waits for a review. The default is `never`.
    #[serde(default, deserialize_with = "present")]
    approval: Option<At<ApprovalSpec>>,
    /// What a reviewer may choose. The default is everything.
    allowed_decisions: Option<Vec<ReviewChoice>>,
    /// What the model is told that it is for.
    description: Option<String>,
    /// The JSON Schema of its arguments.
    parameters: Option<At<WrittenJson>>,
    /// How long its body may take. The default is `1m`.
    timeout: Option<At<String>>,
    /// Serves it as an outside API under `DRYTURN_TOOLS_URL`, as in `POST /v1/charges/{id}/refunds`.
    #[serde(default, deserialize_with = "present")]
    route: Option<String>,
    /// What befalls each execution in turn. Later ones are `ok`.
    #[serde(default, deserialize_with = "present")]
    faults: Option<Vec<ToolFault>>,
    /// The result of every call.
    #[serde(default, deserialize_with = "present")]
    returns: Option<Value>,
    /// The result of each call in turn.
    returns_each: Option<Vec<Value>>,
    /// The error of every call.
    fails: Option<String>,
    /// Statements, with the arguments bound to their `:name` parameters.
    sql: Option<String>,
    /// A program, with the arguments as JSON on stdin and the result on stdout.
    run: Option<At<Vec<String>>>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ApprovalSpec {
    /// No call waits.
    Never,
    /// Every call waits.
    Always,
    /// Once for each conversation, tool and arguments.
    Once,
    /// Calls whose arguments match this pattern as a subset, or cannot be read by it.
    When(serde_json::Map<String, Value>),
}

pub(super) fn stub(spec: At<Box<ToolSpec>>, source: &Source) -> Result<Stub, LoadError> {
    let place = source.place(&spec);
    let spec = *spec.value;
    let run = spec.run.map(|argv| source.command(argv)).transpose()?;
    let bodies = [
        spec.returns.map(|result| Action::Returns(result.into())),
        spec.returns_each
            .map(|results| Action::ReturnsEach(results.into())),
        spec.fails.map(Action::Fails),
        spec.sql.map(Action::Sql),
        run.map(Action::Run),
    ];
    let mut bodies = bodies.into_iter().flatten();
    let action = bodies.next();
    if bodies.next().is_some() {
        return Err(place
            .error("a tool has only one of `returns`, `returns_each`, `fails`, `sql` and `run`"));
    }
    Ok(Stub {
        place,
        action,
        route: spec.route,
        faults: spec.faults,
        effect: spec.effect,
        approval: spec
            .approval
            .map(|spec| approval(spec, source))
            .transpose()?,
        allowed_decisions: spec.allowed_decisions,
        description: spec.description,
        parameters: spec
            .parameters
            .map(|json| schema(json, source))
            .transpose()?,
        timeout: spec
            .timeout
            .map(|timeout| source.duration(timeout))
            .transpose()?,
    })
}

fn approval(spec: At<ApprovalSpec>, source: &Source) -> Result<Approval, LoadError> {
    let place = source.place(&spec);
    Ok(match spec.value {
        ApprovalSpec::Never => Approval::Never,
        ApprovalSpec::Always => Approval::Always,
        ApprovalSpec::Once => Approval::Once,
        ApprovalSpec::When(pattern) => {
            Approval::When(Pattern::parse(&pattern.into()).map_err(|why| place.error(why))?)
        }
    })
}

pub(super) fn schema(json: At<WrittenJson>, source: &Source) -> Result<Schema, LoadError> {
    let place = source.place(&json);
    schema_typos::verify(&json.value.value).map_err(|why| place.error(why))?;
    json.value.try_into().map_err(|why| place.error(why))
}
