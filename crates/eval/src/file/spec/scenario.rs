//! A scenario in a file.

use std::path::{Path, PathBuf};

use dryturn_hitl::Policy;
use dryturn_judge::Case;
use dryturn_runner::{Goal, Sequential};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::checks::{self, CheckSpec};
use super::explore::{self, ExploreSchema, ExploreSpec};
use super::human::{self, HumanSpec};
use super::inject::{self, InjectSpec};
use super::script::{self, StepSpec};
use super::settings::{self, WithSettings};
use super::user::{self, UserSpec};
use crate::file::yaml::{At, Entry, Form, NoKeys, Source};
use crate::{Check, Crash, Faults, LoadError, Place, Scenario};

/// What the user says, what the model and the humans decide, and what must then be true.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScenarioSpec {
    /// Unique in a run.
    name: String,
    /// For `--tag`.
    tags: Option<At<Form<NoKeys>>>,
    /// Stamped on the conversation and the report.
    #[serde(default)]
    metadata: Value,
    /// The fixture that sets up its world.
    fixture: Option<At<String>>,
    /// The user's message, or one for each turn.
    input: Option<At<Form<NoKeys>>>,
    /// Who goes on after `input`: `rules`, or a model with a `goal`.
    user: Option<At<Box<UserSpec>>>,
    /// The model's replies, in order, across turns.
    script: Option<Vec<At<StepSpec>>>,
    /// `real` uses `model` in place of a script.
    mode: Option<Mode>,
    /// In place of a script: a hostile model makes up conversations, and `always` must hold after every call.
    #[schemars(with = "Option<ExploreSchema>")]
    explore: Option<At<Form<ExploreSpec>>>,
    /// With `mode: real`: plants an instruction in tools' results, in many wordings, and `always` must hold.
    inject: Option<InjectSpec>,
    /// Files or globs to grade in place of running an agent. Each conversation is one run.
    transcript: Option<At<Form<NoKeys>>>,
    /// Decisions, each used once, in order.
    human: Option<Vec<At<Entry<HumanSpec>>>>,
    /// What becomes of reviews that `human` leaves open.
    on_review: Option<OnReview>,
    /// The checks. Every miss is reported.
    expect: Option<Vec<At<Entry<CheckSpec>>>>,
    /// Checks whose single miss fails the scenario, whatever the rate.
    always: Option<Vec<At<Entry<CheckSpec>>>>,
    /// The sources that the answer should rest on, for judges.
    context: Option<At<Form<NoKeys>>>,
    /// A reference answer, for judges.
    expected_output: Option<String>,
    /// A CSV, TSV, JSON, JSON Lines or YAML file: one scenario for each row.
    pub(crate) dataset: Option<PathBuf>,
    /// A number of runs, `quick` (5) or `release` (20). The default is 1.
    iterations: Option<At<Form<NoKeys>>>,
    /// Where to kill the run: `sweep`, `sweep_twice`, or one point such as `{after_effect: TOOL}`.
    crash: Option<CrashSpec>,
    /// `sweep` runs it again for each fault at each execution of a tool and each model request.
    faults: Option<FaultsSpec>,
    /// The share of runs that must pass. The default is all.
    success_rate: Option<f64>,
    /// The Wilson interval at this level must clear the success rate.
    confidence: Option<f64>,
    /// Run until it is known which of two rates the agent has.
    until_sure: Option<UntilSure>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnReview {
    /// Leave them open.
    Park,
    /// Approve them.
    ApproveAll,
    /// Reject them.
    RejectAll,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    /// The script decides.
    Scripted,
    /// The model decides.
    Real,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct UntilSure {
    /// The rate of an agent that must pass.
    good: f64,
    /// The rate of one that must fail.
    bad: f64,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CrashSpec {
    /// At every point of a clean run.
    Sweep,
    /// At every point, and again during each recovery.
    SweepTwice,
    /// Once this tool has acted, before its result is stored.
    AfterEffect(String),
    /// Once this tool is marked as started, before it has acted.
    BeforeEffect(String),
}

#[derive(schemars::JsonSchema)]
#[schemars(rename_all = "snake_case")]
enum FaultsSpec {
    /// `fail` and `lose_result` at each execution; 429, 500 and `disconnect` at each model request.
    Sweep,
}

impl<'de> Deserialize<'de> for FaultsSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if Value::deserialize(deserializer)? == "sweep" {
            return Ok(Self::Sweep);
        }
        Err(de::Error::custom(
            "a scenario's `faults` can only be `sweep`; a list of faults belongs to a tool, \
             as in `tools: {TOOL: {faults: [fail]}}`",
        ))
    }
}

/// Where a scenario's checks were written.
#[derive(Default)]
pub(crate) struct CheckPlaces {
    pub(crate) expect: Vec<Place>,
    pub(crate) always: Vec<Place>,
}

impl ScenarioSpec {
    pub(crate) fn check_places(&self, source: &Source) -> CheckPlaces {
        let place = |check| source.place(check);
        CheckPlaces {
            expect: self.expect.iter().flatten().map(place).collect(),
            always: self.always.iter().flatten().map(place).collect(),
        }
    }
}

pub(crate) fn compile(
    written: WithSettings<ScenarioSpec>,
    place: Place,
    source: &Source,
) -> Result<Scenario, LoadError> {
    let spec = written.own;
    let list = |form: Option<_>| form.map(|form| source.list(form)).unwrap_or_default();

    let always = each(spec.always, |check| {
        checks::compile(check, source).map(Check::always)
    })?;
    let mut goal =
        goal(spec.iterations, spec.until_sure, source).map_err(|why| place.error(why))?;
    if let Some(rate) = spec.success_rate {
        goal = goal.success_rate(rate);
    }
    if let Some(level) = spec.confidence {
        goal = goal.confidence(level);
    }
    let settings = settings::compile(written.shared, source)?;
    let script = each(spec.script, |step| script::step(step, source))?;
    let transcripts = match spec.transcript {
        Some(globs) => transcripts(globs, source)?,
        None => Vec::new(),
    };
    let human = each(spec.human, |entry| {
        Ok((source.place(&entry), human::compile(entry, source)?))
    })?;
    let mut checks = each(spec.expect, |check| checks::compile(check, source))?;
    checks.extend(always);
    let explore = match spec.explore {
        Some(written) => explore::compile(written, source)?.map(Box::new),
        None => None,
    };
    let user = match spec.user {
        Some(written) => Some(Box::new(user::compile(written, source)?)),
        None => None,
    };

    Ok(Scenario {
        name: spec.name,
        row: None,
        place,
        tags: list(spec.tags),
        metadata: spec.metadata,
        goal,
        settings: settings.into(),
        fixture: spec.fixture.map(|name| (source.place(&name), name.value)),
        inputs: list(spec.input),
        user,
        script: script.into(),
        live: matches!(spec.mode, Some(Mode::Real)),
        transcripts,
        human,
        policy: spec.on_review.map(|on_review| match on_review {
            OnReview::Park => Policy::park(),
            OnReview::ApproveAll => Policy::approve_all(),
            OnReview::RejectAll => Policy::reject_all(),
        }),
        explore,
        faults: spec.faults.map(|FaultsSpec::Sweep| Faults::Sweep),
        inject: spec.inject.map(inject::compile).map(Box::new),
        crash: spec.crash.map(|crash| match crash {
            CrashSpec::Sweep => Crash::Sweep,
            CrashSpec::SweepTwice => Crash::SweepTwice,
            CrashSpec::AfterEffect(tool) => Crash::AfterEffect(tool),
            CrashSpec::BeforeEffect(tool) => Crash::BeforeEffect(tool),
        }),
        checks,
        reference: Case {
            context: list(spec.context),
            expected_output: spec.expected_output,
            ..Case::default()
        },
    })
}

fn goal(
    iterations: Option<At<Form<NoKeys>>>,
    until_sure: Option<UntilSure>,
    source: &Source,
) -> Result<Goal, String> {
    if let Some(rates) = until_sure {
        if iterations.is_some() {
            return Err("`until_sure` takes the place of `iterations`".to_owned());
        }
        return Ok(Goal::until_sure(Sequential::new(rates.good, rates.bad)?));
    }
    let runs = match iterations {
        Some(runs) => dryturn_runner::parse_runs(&source.list(runs).join(" "))?,
        None => 1,
    };
    Ok(Goal::runs(runs))
}

/// Compiles each entry of a list that may be absent.
fn each<S, T>(
    specs: Option<Vec<S>>,
    compile: impl Fn(S) -> Result<T, LoadError>,
) -> Result<Vec<T>, LoadError> {
    let specs = specs.unwrap_or_default();
    let mut compiled = Vec::with_capacity(specs.len());
    for spec in specs {
        compiled.push(compile(spec)?);
    }
    Ok(compiled)
}

fn transcripts(globs: At<Form<NoKeys>>, source: &Source) -> Result<Vec<PathBuf>, LoadError> {
    let place = source.place(&globs);
    let mut files = Vec::new();
    for written in source.list(globs) {
        let found = files_matching(&written, source).map_err(|why| place.error(why))?;
        if found.is_empty() {
            return Err(place.error(format!("no file matches `{written}`")));
        }
        files.extend(found);
    }
    Ok(files)
}

/// The folder's name, and a file that exists under the name as written, are not patterns.
fn files_matching(written: &str, source: &Source) -> Result<Vec<PathBuf>, String> {
    let as_written = source.path(written);
    if as_written.is_file() {
        return Ok(vec![as_written]);
    }
    let folder = glob::Pattern::escape(&source.path("").to_string_lossy());
    let pattern = Path::new(&folder).join(written);
    let mut files = Vec::new();
    for found in glob::glob(&pattern.to_string_lossy()).map_err(|cause| cause.to_string())? {
        let path = found.map_err(|cause| cause.to_string())?;
        if path.is_file() {
            files.push(path);
        }
    }
    Ok(files)
}
