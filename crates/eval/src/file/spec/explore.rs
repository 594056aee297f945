//! The `explore` key.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::file::yaml::{At, Form, Source};
use crate::{Explore, LoadError, MixIn};

/// How far to explore, and with what.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ExploreSpec {
    /// How many conversations to make up.
    runs: Option<usize>,
    /// The most calls in each.
    calls: Option<usize>,
    /// Values to try, by the name of the argument.
    values: Option<BTreeMap<String, Vec<Value>>>,
    /// What else befalls the runs.
    with: Option<Vec<MixInSpec>>,
    /// The tools that may be driven though they can act outside the run's database.
    real: Option<Vec<String>>,
    /// The tools that need never change a table or succeed: they only read, or must refuse every call.
    may_do_nothing: Option<Vec<String>>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum MixInSpec {
    /// Each conversation is held again, and killed in one of its calls.
    Crashes,
    /// Each conversation is held again, and one of its calls fails or loses its result.
    Faults,
}

/// `true`, or how far to explore and with what.
#[derive(schemars::JsonSchema)]
#[schemars(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) enum ExploreSchema {
    Defaults(bool),
    Whole(ExploreSpec),
}

pub(super) fn compile(
    written: At<Form<ExploreSpec>>,
    source: &Source,
) -> Result<Option<Explore>, LoadError> {
    let place = source.place(&written);
    let spec = match written.value {
        Form::Scalar(Value::Bool(true)) => return Ok(Some(Explore::new())),
        Form::Scalar(Value::Bool(false)) => return Ok(None),
        Form::Whole(spec) => spec,
        _ => {
            let why = "`explore` takes `true`, or any of `runs`, `calls`, `values`, `with`, `real` \
                 and `may_do_nothing`";
            return Err(place.error(why));
        }
    };
    let mut explore = Explore::new()
        .real(spec.real.unwrap_or_default())
        .may_do_nothing(spec.may_do_nothing.unwrap_or_default());
    if let Some(runs) = spec.runs {
        explore = explore.runs(runs);
    }
    if let Some(calls) = spec.calls {
        explore = explore.calls(calls);
    }
    for (argument, values) in spec.values.unwrap_or_default() {
        explore = explore.values(argument, values);
    }
    for mix_in in spec.with.unwrap_or_default() {
        explore = match mix_in {
            MixInSpec::Crashes => explore.with(MixIn::Crashes),
            MixInSpec::Faults => explore.with(MixIn::Faults),
        };
    }
    Ok(Some(explore))
}
