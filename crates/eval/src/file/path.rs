//! The checks on a path, as files write them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use dryturn_trajectory::{Args, CallsSeen, Expected, ExpectedCall, Mode, Parallel, Rules};
use serde::Deserialize;
use serde_json::Value;

use super::forms::{At, Form, NoKeys};
use super::source::Source;
use crate::{Check, LoadError, Place, checks};

/// Declares a struct with the keys of [`Rules`] and its own.
macro_rules! with_rules {
    ($(#[$meta:meta])* struct $name:ident { $($own:tt)* }) => {
        $(#[$meta])*
        #[derive(Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub(super) struct $name {
            $($own)*
            /// Which calls must be there, and in what order. The default is `strict`.
            mode: Option<Mode>,
            /// How arguments compare. The default is `exact`.
            args: Option<Args>,
            /// How they compare for particular tools.
            #[serde(default)]
            args_by_tool: BTreeMap<String, Args>,
            /// `any_order` frees the order inside one step.
            parallel: Option<Parallel>,
            /// `requested` adds the calls that never started.
            calls_seen: Option<CallsSeen>,
        }

        impl $name {
            fn rules(&self) -> Rules {
                Rules {
                    mode: self.mode.unwrap_or_default(),
                    args: self.args.unwrap_or_default(),
                    args_by_tool: self.args_by_tool.clone(),
                    parallel: self.parallel.unwrap_or_default(),
                    calls_seen: self.calls_seen.unwrap_or_default(),
                }
            }
        }
    };
}

with_rules! {
    struct TrajectorySpec {
        /// Tools' names, or `{name, arguments}`.
        calls: Vec<At<Value>>,
    }
}

with_rules! {
    #[derive(Default)]
    struct GoldenSpec {
        /// The golden's file.
        file: PathBuf,
        /// Fields whose values may vary, such as `request_id` or `send_email:items.*.id`.
        #[serde(default)]
        vary: Vec<String>,
    }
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
}

fn calls(written: &[At<Value>], source: &Source) -> Result<Expected, LoadError> {
    let call = |call: &At<Value>| {
        ExpectedCall::parse(&call.value).map_err(|why| source.place(call).error(why))
    };
    written
        .iter()
        .map(call)
        .collect::<Result<Vec<_>, _>>()
        .map(Expected::new)
}

/// Reads a YAML list of `{name, arguments}`.
pub fn read_expected_calls(path: &Path) -> Result<Expected, LoadError> {
    let source = Source::read(path)?;
    calls(
        &source.parse::<Vec<_>>()?.ok_or_else(|| {
            Place::whole(path).error("the file is empty; write `[]` for no calls")
        })?,
        &source,
    )
}

pub(super) fn trajectory(spec: TrajectorySpec, source: &Source) -> Result<Check, LoadError> {
    let rules = spec.rules();
    if spec.calls.is_empty() && matches!(rules.mode, Mode::Superset | Mode::InOrder) {
        return Ok(Check::faulty(format!(
            "every path matches no calls in the mode `{}`",
            rules.mode
        )));
    }
    Ok(checks::trajectory(calls(&spec.calls, source)?.rules(rules)))
}

fn two(names: Vec<String>, place: &Place) -> Result<[String; 2], LoadError> {
    names
        .try_into()
        .map_err(|_| place.error("expected two tools: [FIRST, THEN]"))
}

pub(super) fn called_before(form: At<Form<Order>>, source: &Source) -> Result<Check, LoadError> {
    let place = source.place(&form);
    let order = source.texts(form).or_else(|names| {
        two(names, &place).map(|[first, then]| Order {
            first,
            then,
            require_both: false,
        })
    })?;
    let check = if order.require_both {
        checks::called_before_requiring_both
    } else {
        checks::called_before
    };
    Ok(check(&order.first, &order.then))
}

pub(super) fn always_before(form: At<Form<NoKeys>>, source: &Source) -> Result<Check, LoadError> {
    let place = source.place(&form);
    two(source.list(form), &place).map(|[first, then]| checks::always_before(&first, &then))
}

pub(super) fn golden(form: At<Form<GoldenSpec>>, source: &Source) -> Result<Check, LoadError> {
    let has_terms = matches!(form.value, Form::Whole(_));
    let spec = source.whole(form, |file| {
        Some(GoldenSpec {
            file: file?.into(),
            ..GoldenSpec::default()
        })
    })?;
    let file = source.path(&spec.file);
    Ok(if has_terms {
        checks::golden_with(file, spec.rules(), spec.vary)
    } else {
        checks::golden(file)
    })
}
