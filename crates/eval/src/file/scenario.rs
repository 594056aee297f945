//! A scenario in a file.

use std::path::{Path, PathBuf};

use dryturn_hitl::Policy;
use dryturn_judge::Case;
use dryturn_messages::{Reply, ToolCall, Usage};
use dryturn_runner::{Goal, Sequential};
use serde::Deserialize;
use serde_json::{Value, json};

use super::checks::{self, CheckSpec};
use super::forms::{At, Entry, Form, NoKeys, present};
use super::human::{self, HumanSpec};
use super::settings::with_settings;
use super::source::Source;
use crate::{Check, Crash, LoadError, Place, Scenario};

with_settings! {
    /// What the user says, what the model and the humans decide, and what must then be true.
    pub(super) struct ScenarioSpec {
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
        /// The model's replies, in order, across turns.
        script: Option<Vec<At<StepSpec>>>,
        /// `real` uses `model` in place of a script.
        mode: Option<Mode>,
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
        pub(super) dataset: Option<PathBuf>,
        /// A number of runs, `quick` (5) or `release` (20). The default is 1.
        iterations: Option<At<Form<NoKeys>>>,
        /// Where to kill the run: `sweep`, `sweep_twice`, or one point such as `{after_effect: TOOL}`.
        crash: Option<CrashSpec>,
        /// The share of runs that must pass. The default is all.
        success_rate: Option<f64>,
        /// The Wilson interval at this level must clear the success rate.
        confidence: Option<f64>,
        /// Run until it is known which of two rates the agent has.
        until_sure: Option<UntilSure>,
    }
}

/// One reply of the model.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct StepSpec {
    /// What it says.
    text: Option<String>,
    /// A tool that it calls.
    call: Option<At<Form<CallSpec>>>,
    /// Several that it calls at once.
    calls: Option<Vec<At<Form<CallSpec>>>>,
    /// Its structured answer.
    #[serde(default, deserialize_with = "present")]
    data: Option<Value>,
    /// The tokens that it is taken to cost.
    usage: Option<Usage>,
    /// `cut_off` or `refused`, for a reply that is not whole.
    #[serde(default)]
    stop: dryturn_messages::Stop,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct CallSpec {
    /// The tool.
    name: String,
    /// An object, or text as a provider would send it.
    arguments: Option<Value>,
    /// The provider's id for the call.
    id: Option<String>,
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

impl ScenarioSpec {
    pub(super) fn places_of_checks(&self, source: &Source) -> [Vec<Place>; 2] {
        [&self.expect, &self.always].map(|checks| {
            checks
                .iter()
                .flatten()
                .map(|check| source.place(check))
                .collect()
        })
    }

    fn take_goal(&mut self, source: &Source) -> Result<Goal, String> {
        let goal = match (self.iterations.take(), &self.until_sure) {
            (Some(_), Some(_)) => {
                return Err("`until_sure` takes the place of `iterations`".to_owned());
            }
            (_, Some(rates)) => Goal::until_sure(Sequential::new(rates.good, rates.bad)?),
            (runs, None) => Goal::runs(runs.map_or(Ok(1), |runs| {
                dryturn_runner::parse_runs(&source.list(runs).join(" "))
            })?),
        };
        Ok(self.confidence.into_iter().fold(
            self.success_rate.into_iter().fold(goal, Goal::success_rate),
            Goal::confidence,
        ))
    }
}

pub(super) fn compile(
    mut spec: ScenarioSpec,
    place: Place,
    source: &Source,
) -> Result<Scenario, LoadError> {
    let always = each(spec.always.take(), |check| {
        checks::compile(check, source).map(Check::always)
    })?;
    Ok(Scenario {
        goal: spec.take_goal(source).map_err(|why| place.error(why))?,
        settings: spec.take_settings().compile(source)?,
        crash: spec.crash.map(|crash| match crash {
            CrashSpec::Sweep => Crash::Sweep,
            CrashSpec::SweepTwice => Crash::SweepTwice,
            CrashSpec::AfterEffect(tool) => Crash::AfterEffect(tool),
            CrashSpec::BeforeEffect(tool) => Crash::BeforeEffect(tool),
        }),
        name: spec.name,
        row: None,
        place,
        tags: spec.tags.map(|tags| source.list(tags)).unwrap_or_default(),
        metadata: spec.metadata,
        fixture: spec.fixture.map(|name| (source.place(&name), name.value)),
        inputs: spec
            .input
            .map(|inputs| source.list(inputs))
            .unwrap_or_default(),
        script: each(spec.script, |step| reply(step, source))?,
        live: matches!(spec.mode, Some(Mode::Real)),
        transcripts: spec
            .transcript
            .map(|globs| transcripts(globs, source))
            .transpose()?
            .unwrap_or_default(),
        human: each(spec.human, |entry| {
            Ok((source.place(&entry), human::compile(entry, source)?))
        })?,
        policy: match spec.on_review {
            None | Some(OnReview::Park) => Policy::park(),
            Some(OnReview::ApproveAll) => Policy::approve_all(),
            Some(OnReview::RejectAll) => Policy::reject_all(),
        },
        checks: each(spec.expect, |check| checks::compile(check, source))?
            .into_iter()
            .chain(always)
            .collect(),
        reference: Case {
            context: spec
                .context
                .map(|texts| source.list(texts))
                .unwrap_or_default(),
            expected_output: spec.expected_output,
            ..Case::default()
        },
    })
}

fn each<S, T>(
    specs: Option<Vec<S>>,
    compile: impl FnMut(S) -> Result<T, LoadError>,
) -> Result<Vec<T>, LoadError> {
    let mut compiled: Vec<T> = specs
        .into_iter()
        .flatten()
        .map(compile)
        .collect::<Result<_, _>>()?;
    compiled.shrink_to_fit();
    Ok(compiled)
}

fn transcripts(globs: At<Form<NoKeys>>, source: &Source) -> Result<Vec<PathBuf>, LoadError> {
    let (place, mut files) = (source.place(&globs), Vec::new());
    for written in source.list(globs) {
        // The folder's name, and a file that exists under the name as written, are not patterns.
        let whole = source.path(&written);
        let within =
            Path::new(&glob::Pattern::escape(&source.path("").to_string_lossy())).join(&written);
        let found = match glob::glob(&within.to_string_lossy()) {
            _ if whole.is_file() => vec![whole],
            found => found
                .map_err(|cause| place.error(cause))?
                .collect::<Result<Vec<_>, _>>()
                .map_err(|cause| place.error(cause))?,
        };
        let before = files.len();
        files.extend(found.into_iter().filter(|path| path.is_file()));
        if files.len() == before {
            return Err(place.error(format!("no file matches `{written}`")));
        }
    }
    Ok(files)
}

fn reply(step: At<StepSpec>, source: &Source) -> Result<Reply, LoadError> {
    let (place, step) = (source.place(&step), step.value);
    let calls = step
        .call
        .into_iter()
        .chain(step.calls.into_iter().flatten())
        .collect();
    let calls = each(Some(calls), |call| {
        let call = source.whole(call, |name| {
            Some(CallSpec {
                name: name?,
                arguments: None,
                id: None,
            })
        })?;
        Ok(ToolCall {
            id: call.id.unwrap_or_default(),
            name: call.name,
            arguments: call.arguments.unwrap_or(json!({})).into(),
        })
    })?;
    match (&step.text, &step.data, calls.is_empty()) {
        (None, None, true) => Err(place.error("a step needs `text`, `call`, `calls` or `data`")),
        (_, Some(_), false) => {
            Err(place.error("`data` ends the turn, so its step cannot call a tool"))
        }
        _ => Ok(Reply {
            text: step.text.unwrap_or_default(),
            data: step.data,
            calls,
            usage: step.usage,
            stop: step.stop,
            ..Reply::default()
        }),
    }
}
