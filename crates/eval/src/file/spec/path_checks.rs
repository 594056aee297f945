//! The checks on a path, as files write them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dryturn_trajectory::{Args, CallsSeen, Expected, ExpectedCall, Mode, Parallel, Rules};
use serde::Deserialize;
use serde_json::Value;

use crate::file::yaml::{At, Form, Source, WithShared, Written, present};
use crate::{Check, LoadError, Place, checks};

/// The keys of `T` and those of [`Rules`], side by side.
pub(super) type WithRules<T> = WithShared<Rule, T>;

/// One rule for comparing paths.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Rule {
    /// Which calls must be there, and in what order. The default is `strict`.
    Mode(Option<Mode>),
    /// How arguments compare. The default is `exact`.
    Args(Option<Args>),
    /// How they compare for particular tools.
    #[schemars(extend("default" = {}))]
    ArgsByTool(BTreeMap<String, Args>),
    /// `any_order` frees the order inside one step.
    Parallel(Option<Parallel>),
    /// `requested` adds the calls that never started.
    CallsSeen(Option<CallsSeen>),
}

fn rules(written: Vec<Rule>) -> Rules {
    let mut rules = Rules::default();
    for rule in written {
        match rule {
            Rule::Mode(mode) => rules.mode = mode.unwrap_or_default(),
            Rule::Args(args) => rules.args = args.unwrap_or_default(),
            Rule::ArgsByTool(args) => rules.args_by_tool = args,
            Rule::Parallel(parallel) => rules.parallel = parallel.unwrap_or_default(),
            Rule::CallsSeen(seen) => rules.calls_seen = seen.unwrap_or_default(),
        }
    }
    rules
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TrajectorySpec {
    /// Tools' names, or `{name, arguments}`.
    calls: Vec<At<Value>>,
    /// Looks only at the calls that this agent made.
    #[serde(default, deserialize_with = "present")]
    agent: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GoldenSpec {
    /// The golden's file.
    file: PathBuf,
    /// Fields whose values may vary, such as `request_id` or `send_email:items.*.id`.
    #[serde(default)]
    vary: Vec<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Order {
    /// The earlier tool.
    first: String,
    /// The later tool.
    then: String,
    /// Whether a tool that was never called is an error.
    #[serde(default)]
    require_both: bool,
    /// Looks only at the calls that this agent made.
    #[serde(default, deserialize_with = "present")]
    agent: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EveryOrder {
    /// The earlier tool.
    first: String,
    /// The later tool.
    then: String,
    /// Looks only at the calls that this agent made.
    #[serde(default, deserialize_with = "present")]
    agent: Option<String>,
}

fn calls(written: &[At<Value>], source: &Source) -> Result<Expected, LoadError> {
    let mut calls = Vec::with_capacity(written.len());
    for call in written {
        calls.push(ExpectedCall::parse(&call.value).map_err(|why| source.place(call).error(why))?);
    }
    Ok(Expected::new(calls))
}

/// Reads a YAML list of `{name, arguments}`.
pub fn read_expected_calls(path: &Path) -> Result<Expected, LoadError> {
    let source = Source::read(path)?;
    let Some(written) = source.parse::<Vec<_>>()? else {
        return Err(Place::whole(path).error("the file is empty; write `[]` for no calls"));
    };
    calls(&written, &source)
}

pub(super) fn trajectory(
    spec: WithRules<TrajectorySpec>,
    source: &Source,
) -> Result<Check, LoadError> {
    let rules = rules(spec.shared);
    let expected = calls(&spec.own.calls, source)?.rules(rules);
    Ok(checks::trajectory(expected).of_agent_if_any(spec.own.agent))
}

fn two(names: Vec<String>, place: &Place) -> Result<[String; 2], LoadError> {
    names
        .try_into()
        .map_err(|_| place.error("expected two tools: [FIRST, THEN]"))
}

pub(super) fn called_before(form: At<Form<Order>>, source: &Source) -> Result<Check, LoadError> {
    let place = source.place(&form);
    let order = match source.written(form) {
        Written::Whole(order) => order,
        Written::Short(names) => {
            let [first, then] = two(names, &place)?;
            Order {
                first,
                then,
                require_both: false,
                agent: None,
            }
        }
    };
    let mut check = checks::called_before(&order.first, &order.then);
    if order.require_both {
        check = check.require_both();
    }
    Ok(Check::from(check).of_agent_if_any(order.agent))
}

pub(super) fn always_before(
    form: At<Form<EveryOrder>>,
    source: &Source,
) -> Result<Check, LoadError> {
    let place = source.place(&form);
    match source.written(form) {
        Written::Whole(order) => {
            Ok(checks::always_before(&order.first, &order.then).of_agent_if_any(order.agent))
        }
        Written::Short(names) => {
            let [first, then] = two(names, &place)?;
            Ok(checks::always_before(&first, &then))
        }
    }
}

pub(super) fn golden(
    form: At<Form<WithRules<GoldenSpec>>>,
    source: &Source,
) -> Result<Check, LoadError> {
    let has_keys = matches!(form.value, Form::Whole(_));
    let spec = source.whole(form, |file| {
        let own = GoldenSpec {
            file: file?.into(),
            vary: Vec::new(),
        };
        Some(WithShared {
            shared: Vec::new(),
            own,
        })
    })?;
    let mut check = checks::golden(source.path(&spec.own.file));
    if has_keys {
        check = check.rules(rules(spec.shared)).vary(spec.own.vary);
    }
    Ok(check.into())
}
