//! The keys that may stand in `dryturn.yaml`, at the top of a file, or in a scenario.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use dryturn_agent::{Approval, Effect};
use dryturn_bridge::{Background, Protocol};
use dryturn_messages::Schema;
use dryturn_trajectory::{Pattern, ReviewChoice};
use serde::Deserialize;
use serde_json::Value;

use super::forms::{At, present};
use super::models::{self, ModelSpec};
use super::source::Source;
use crate::settings::Settings;
use crate::stub::Action;
use crate::{Fixture, LoadError, Outside, Stub};

/// Declares a struct with the shared keys and its own. `#[serde(flatten)]` would lose every place.
macro_rules! with_settings {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($own:tt)* }) => {
        $(#[$meta])*
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        $vis struct $name {
            $($own)*
            /// Tools, by name. An entry for a tool that exists changes only what it sets.
            tools: Option<$crate::file::settings::ByName<$crate::file::settings::ToolSpec>>,
            /// Fixtures, by name.
            fixtures: Option<$crate::file::settings::ByName<$crate::file::settings::FixtureSpec>>,
            /// A program to put under test in place of the built-in loop.
            agent: Option<Box<$crate::file::settings::AgentSpec>>,
            /// The model of scenarios with `mode: real`.
            model: Option<$crate::file::forms::At<Box<$crate::file::models::ModelSpec>>>,
            /// The model or program that grades judged checks.
            judge: Option<$crate::file::forms::At<Box<$crate::file::models::ModelSpec>>>,
            /// The system prompt.
            instructions: Option<String>,
            /// The JSON Schema that an answer must meet.
            final_answer: Option<$crate::file::forms::At<serde_json::Value>>,
            /// How many model replies a turn may take. The default is 25.
            max_steps: Option<std::num::NonZeroUsize>,
            /// How long a run may take. The default is `2m`.
            timeout: Option<$crate::file::forms::At<String>>,
        }

        impl $name {
            fn take_settings(&mut self) -> $crate::file::settings::SettingsSpec {
                $crate::file::settings::SettingsSpec {
                    tools: self.tools.take().unwrap_or_default(),
                    fixtures: self.fixtures.take().unwrap_or_default(),
                    agent: self.agent.take(),
                    model: self.model.take(),
                    judge: self.judge.take(),
                    instructions: self.instructions.take(),
                    final_answer: self.final_answer.take(),
                    max_steps: self.max_steps,
                    timeout: self.timeout.take(),
                }
            }
        }
    };
}
pub(super) use with_settings;

pub(super) type ByName<T> = BTreeMap<String, At<Box<T>>>;

pub(super) struct SettingsSpec {
    pub(super) tools: ByName<ToolSpec>,
    pub(super) fixtures: ByName<FixtureSpec>,
    pub(super) agent: Option<Box<AgentSpec>>,
    pub(super) model: Option<At<Box<ModelSpec>>>,
    pub(super) judge: Option<At<Box<ModelSpec>>>,
    pub(super) instructions: Option<String>,
    pub(super) final_answer: Option<At<Value>>,
    pub(super) max_steps: Option<NonZeroUsize>,
    pub(super) timeout: Option<At<String>>,
}

/// An agent in any language.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AgentSpec {
    /// The program and its arguments.
    run: At<Vec<String>>,
    /// `text`, or `jsonl` for several turns and for pauses.
    #[serde(default)]
    protocol: Protocol,
    /// Fixed replies to requests that are no part of the conversation.
    #[serde(default)]
    background: Vec<Background>,
    /// The tools that it runs itself, and that are harmless to repeat after a crash.
    #[serde(default)]
    idempotent: Vec<String>,
}

/// A tool, or a change to one.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolSpec {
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
    parameters: Option<At<Value>>,
    /// How long its body may take. The default is `1m`.
    timeout: Option<At<String>>,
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

/// The state that a run starts from.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FixtureSpec {
    /// A script for the ledger's database.
    sql: Option<String>,
    /// A program to run after it.
    run: Option<At<Vec<String>>>,
}

impl SettingsSpec {
    pub(super) fn compile(self, source: &Source) -> Result<Settings, LoadError> {
        Ok(Settings {
            stubs: self
                .tools
                .into_iter()
                .map(|(name, spec)| Ok((name, stub(spec, source)?)))
                .collect::<Result<_, _>>()?,
            fixtures: self
                .fixtures
                .into_iter()
                .map(|(name, spec)| Ok((name, fixture(*spec.value, source)?)))
                .collect::<Result<_, _>>()?,
            model: self
                .model
                .map(|spec| models::model(spec, source))
                .transpose()?,
            judge: self
                .judge
                .map(|spec| models::judge(spec, source))
                .transpose()?,
            outside: self
                .agent
                .map(|spec| outside(*spec, source).map(Into::into))
                .transpose()?,
            source: 0,
            instructions: self.instructions.map(Into::into),
            final_answer: self
                .final_answer
                .map(|json| schema(json, source))
                .transpose()?,
            max_steps: self.max_steps.map(NonZeroUsize::get),
            timeout: self
                .timeout
                .map(|timeout| source.duration(timeout))
                .transpose()?,
        })
    }
}

fn outside(spec: AgentSpec, source: &Source) -> Result<Outside, LoadError> {
    let program = Outside::new(source.command(spec.run)?).protocol(spec.protocol);
    let program = spec
        .idempotent
        .into_iter()
        .fold(program, Outside::idempotent);
    Ok(spec
        .background
        .into_iter()
        .fold(program, Outside::background))
}

fn schema(json: At<Value>, source: &Source) -> Result<Schema, LoadError> {
    let place = source.place(&json);
    json.value.try_into().map_err(|why| place.error(why))
}

fn fixture(spec: FixtureSpec, source: &Source) -> Result<Fixture, LoadError> {
    let fixture = spec.sql.into_iter().fold(Fixture::new(), Fixture::sql);
    spec.run.into_iter().try_fold(fixture, |fixture, argv| {
        Ok(fixture.run(source.command(argv)?))
    })
}

fn stub(spec: At<Box<ToolSpec>>, source: &Source) -> Result<Stub, LoadError> {
    let (place, spec) = (source.place(&spec), *spec.value);
    let run = spec.run.map(|argv| source.command(argv)).transpose()?;
    let bodies = [
        spec.returns.map(Action::Returns),
        spec.returns_each.map(Action::ReturnsEach),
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
