//! The keys that may stand in `dryturn.yaml`, at the top of a file, or in a scenario.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use dryturn_messages::WrittenJson;
use serde::Deserialize;

use super::agent::{self, AgentSpec};
use super::budget::{self, BudgetSpec};
use super::mcp::{self, McpSpec};
use super::models::{self, ModelSpec};
use super::tools::{self, ToolSpec};
use crate::file::yaml::{At, Form, NoKeys, Source, WithShared};
use crate::scenario::Settings;
use crate::world::Environment;
use crate::{Fixture, LoadError, Stub};

/// The keys of `T` and the settings, side by side.
pub(crate) type WithSettings<T> = WithShared<Setting, T>;

type ByName<T> = BTreeMap<String, At<Box<T>>>;

/// One setting. A key with no value sets nothing.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Setting {
    /// Tools, by name. An entry for a tool that exists changes only what it sets.
    Tools(Option<ByName<ToolSpec>>),
    /// MCP servers, by name. Their tools join the scenario's.
    Mcp(Option<ByName<McpSpec>>),
    /// Fixtures, by name.
    Fixtures(Option<ByName<FixtureSpec>>),
    /// Variables for every program, by name. `${NAME}` is filled from the run's own variables, then
    /// from dryturn's environment. A credential reaches a program only if it is named here.
    Env(Option<BTreeMap<String, At<Form<NoKeys>>>>),
    /// A program, a Python object or a service to put under test in place of the built-in loop.
    Agent(Option<At<Box<AgentSpec>>>),
    /// The model of scenarios with `mode: real`.
    Model(Option<At<Box<ModelSpec>>>),
    /// The model or program that grades judged checks.
    Judge(Option<At<Box<ModelSpec>>>),
    /// The system prompt.
    Instructions(Option<String>),
    /// The JSON Schema that an answer must meet.
    FinalAnswer(Option<At<WrittenJson>>),
    /// How many model replies a turn may take. The default is 25.
    MaxSteps(Option<NonZeroUsize>),
    /// What a turn may spend before it parks. It replaces the outer limits that it names, and `{}` lifts them all.
    Budget(Option<At<BudgetSpec>>),
    /// How long a run may take. The default is `2m`.
    Timeout(Option<At<String>>),
    /// Fields that may differ from run to run: of results in a replay, and of arguments in a sweep.
    /// Write `request_id`, `items.*.id` or `lookup:fetched_at`. They add to those of outer settings.
    Vary(Option<Vec<String>>),
}

pub(super) fn compile(written: Vec<Setting>, source: &Source) -> Result<Settings, LoadError> {
    let mut settings = Settings::default();
    for setting in written {
        match setting {
            Setting::Tools(specs) => settings.stubs = stubs(specs, source)?,
            Setting::Mcp(specs) => settings.mcp = mcp::servers(specs, source)?,
            Setting::Fixtures(specs) => settings.fixtures = fixtures(specs, source)?,
            Setting::Env(values) => settings.env = environment(values, source)?,
            Setting::Agent(spec) => settings.subject = if_set(spec, source, agent::subject)?,
            Setting::Model(spec) => settings.model = if_set(spec, source, models::model)?,
            Setting::Judge(spec) => settings.judge = if_set(spec, source, models::judge)?,
            Setting::Instructions(text) => settings.instructions = text.map(Arc::from),
            Setting::FinalAnswer(json) => {
                settings.final_answer = if_set(json, source, tools::schema)?
            }
            Setting::MaxSteps(steps) => settings.max_steps = steps.map(NonZeroUsize::get),
            Setting::Budget(spec) => settings.budget = if_set(spec, source, budget::compile)?,
            Setting::Vary(paths) => settings.vary = paths.unwrap_or_default(),
            Setting::Timeout(text) => {
                settings.timeout = text.map(|text| source.duration(text)).transpose()?
            }
        }
    }
    Ok(settings)
}

/// The settings at the top of a file, marked with the file's digest.
pub(crate) fn of_file(written: Vec<Setting>, source: &Source) -> Result<Arc<Settings>, LoadError> {
    let mut settings = compile(written, source)?;
    settings.source = source.digest();
    Ok(Arc::new(settings))
}

fn if_set<S, T>(
    spec: Option<S>,
    source: &Source,
    compile: fn(S, &Source) -> Result<T, LoadError>,
) -> Result<Option<T>, LoadError> {
    spec.map(|spec| compile(spec, source)).transpose()
}

/// The state that a run starts from.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FixtureSpec {
    /// A script for the ledger's database.
    sql: Option<String>,
    /// A program to run after it.
    run: Option<At<Vec<String>>>,
}

fn stubs(
    specs: Option<ByName<ToolSpec>>,
    source: &Source,
) -> Result<Vec<(String, Stub)>, LoadError> {
    let mut stubs = Vec::new();
    for (name, spec) in specs.unwrap_or_default() {
        stubs.push((name, tools::stub(spec, source)?));
    }
    Ok(stubs)
}

fn fixtures(
    specs: Option<ByName<FixtureSpec>>,
    source: &Source,
) -> Result<BTreeMap<String, Fixture>, LoadError> {
    let mut fixtures = BTreeMap::new();
    for (name, spec) in specs.unwrap_or_default() {
        let mut fixture = Fixture::new();
        if let Some(sql) = spec.value.sql {
            fixture = fixture.sql(sql);
        }
        if let Some(argv) = spec.value.run {
            fixture = fixture.run(source.command(argv)?);
        }
        fixtures.insert(name, fixture);
    }
    Ok(fixtures)
}

fn environment(
    values: Option<BTreeMap<String, At<Form<NoKeys>>>>,
    source: &Source,
) -> Result<Environment, LoadError> {
    let mut environment = Environment::default();
    for (name, value) in values.unwrap_or_default() {
        let place = source.place(&value);
        let Ok([template]) = <[String; 1]>::try_from(source.list(value)) else {
            return Err(place.error(format!(
                "`{name}` in `env` takes one text; `\"${{{name}}}\"` passes on dryturn's own"
            )));
        };
        environment.set(place, name, template);
    }
    Ok(environment)
}
