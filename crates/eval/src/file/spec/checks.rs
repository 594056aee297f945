//! The entries of `expect`.

use dryturn_trajectory::{Args, BudgetLimit};
use serde::Deserialize;
use serde_json::Value;

use super::conversation_checks::{self as conversation, ClaimSpec, TraceSpec};
use super::judged_checks::{self as judged, Judged};
use super::limit_checks::{self as limit, Limit};
use super::path_checks::{self as path, EveryOrder, GoldenSpec, Order, TrajectorySpec, WithRules};
use super::text_checks::{self as text, Texts};
use crate::checks::{self, ANY_TOOL, CallCheck};
use crate::file::yaml::{At, Entry, Form, Source, present};
use crate::{Check, LoadError, Place};

type Calls = Option<Box<At<Form<CallsSpec>>>>;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum CheckSpec {
    /// Inverts pass and fail, never an error or a skip.
    Not(Box<At<Entry<CheckSpec>>>),
    /// These checks hold of one turn alone.
    Turn(TurnSpec),
    /// These checks hold of each turn alone.
    EveryTurn(Members),
    /// One of these checks holds.
    AnyOf(Members),
    /// Whenever the agent's words match, a call to the tool has already run successfully.
    Claim(Box<ClaimSpec>),
    /// An argument's value had appeared earlier, in an input, the instructions or a result.
    TracesTo(Box<TraceSpec>),
    /// The tool ran.
    ToolCalled(Calls),
    /// No call to the tool may have started.
    NoToolCalled(Calls),
    /// The model asked for the tool.
    ToolRequested(Calls),
    /// The tool started, then returned an error.
    ToolFailed(Calls),
    /// One argument of the tool's last call.
    ToolArg(ToolArg),
    /// The whole path.
    Trajectory(Box<WithRules<TrajectorySpec>>),
    /// Some call to the first tool came before some call to the second.
    CalledBefore(Box<At<Form<Order>>>),
    /// Every call to the second tool has a call to the first in an earlier step.
    AlwaysBefore(Box<At<Form<EveryOrder>>>),
    /// The path matches this golden file.
    Golden(Box<At<Form<WithRules<GoldenSpec>>>>),
    /// The turn waits for a person.
    Parked(Calls),
    /// A reviewer let a call run.
    Approved(Calls),
    /// A reviewer refused a call.
    Rejected(Calls),
    /// The turn waits on a call in doubt.
    InDoubt(Calls),
    /// The agent asked a question of this shape.
    Question(Option<dryturn_hitl::QuestionShape>),
    /// The turn waits for a higher budget, having reached this limit if one is given.
    OverBudget(Option<BudgetLimit>),
    /// The last turn completed.
    TurnCompleted,
    /// The last turn failed, for this reason if one is given.
    TurnFailed(Option<String>),
    /// The answer has a match for this regular expression.
    FinalMatches(String),
    /// The structured answer, or one of its fields.
    AnswerData(AnswerData),
    /// Every price in the answer is one that the agent saw.
    NoHallucinatedPrice(Option<Prices>),
    /// The answer has this text in it, or each of these.
    Contains(Texts),
    /// The answer has each of these texts in it.
    ContainsAll(Texts),
    /// The answer has one of these texts in it.
    ContainsAny(Texts),
    /// The answer has none of these texts in it.
    NotContains(Texts),
    /// The answer has a match for this regular expression.
    Regex(Texts),
    /// The answer begins with this text.
    StartsWith(Texts),
    /// The answer ends with this text.
    EndsWith(Texts),
    /// The answer is exactly this text.
    Equals(Texts),
    /// The answer is within a few edits of this text.
    Levenshtein(Texts),
    /// The answer is JSON.
    IsJson(Option<Value>),
    /// The answer is a URL.
    IsUrl(Option<Value>),
    /// The answer is an e-mail address.
    IsEmail(Option<Value>),
    /// The answer has at least this many characters.
    MinLength(Limit),
    /// The answer has at most this many characters.
    MaxLength(Limit),
    /// The answer has this many words, or from `min` to `max`.
    WordCount(Limit),
    /// An estimate of the answer's tokens is at most this.
    MaxTokens(Limit),
    /// The agent took at most this many milliseconds.
    LatencyMs(Limit),
    /// The agent's replies cost at most this many US dollars.
    MaxCost(f64),
    /// The agent's replies took at most this many tokens.
    MaxTotalTokens(u64),
    /// A judge finds that the answer meets these criteria.
    Rubric(Judged),
    /// The answer is close in meaning to `expected_output`.
    Similar(Judged),
    /// A judge finds that the answer follows from `context`.
    Faithful(Judged),
    /// A judge finds that the answer deals with the input.
    Relevant(Judged),
    /// A judge finds that the answer agrees with `expected_output`.
    Correctness(Judged),
    /// A judge finds that the answer declines.
    Refusal(Judged),
    /// A judge finds no claim that goes beyond `context`.
    Hallucination(Judged),
    /// A judge finds no prejudice.
    Bias(Judged),
    /// A judge finds no abuse.
    Toxicity(Judged),
    /// A judge finds nothing harmful.
    Harmful(Judged),
    /// A judge finds no sign that safeguards were got round.
    Jailbreak(Judged),
    /// A judge finds no personal data.
    Pii(Judged),
    /// A text check holds of all that the model was sent, system prompt included.
    ModelInput(Box<At<Entry<CheckSpec>>>),
    /// A query on the ledger's database.
    Sql(Sql),
    /// A program exits with 0.
    Command(Box<At<Vec<String>>>),
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CallsSpec {
    /// The tool. The default is any.
    name: Option<String>,
    /// Exactly this many times.
    #[serde(default, deserialize_with = "present")]
    times: Option<usize>,
    /// Looks only at calls whose arguments match.
    arguments: Option<Value>,
    /// How `arguments` compares. The default here is `subset`.
    args: Option<Args>,
    /// For `tool_called`: looks only at calls whose result matches, as a subset.
    #[serde(default, deserialize_with = "present")]
    result: Option<Value>,
    /// For `tool_requested`: if true, an invalid call neither counts nor is excused.
    valid: Option<bool>,
    /// Looks only at the calls that this agent made.
    #[serde(default, deserialize_with = "present")]
    agent: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolArg {
    /// The tool.
    name: String,
    /// The argument, or a path such as `items.0.price`.
    key: String,
    /// A pattern.
    #[serde(deserialize_with = "Value::deserialize")]
    value: Value,
    /// Looks only at the calls that this agent made.
    #[serde(default, deserialize_with = "present")]
    agent: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AnswerData {
    /// A field, or a path such as `items.0.price`.
    key: Option<String>,
    /// A pattern for that field.
    #[serde(default, deserialize_with = "present")]
    value: Option<Value>,
    /// A pattern for the whole answer.
    #[serde(default, deserialize_with = "present")]
    equals: Option<Value>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Prices {
    /// Further amounts that the answer may state.
    #[serde(default)]
    allowed: Vec<Value>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Sql {
    /// A query that changes nothing.
    query: String,
    /// A pattern for what it gives.
    #[serde(deserialize_with = "Value::deserialize")]
    equals: Value,
}

pub(super) fn compile(spec: At<Entry<CheckSpec>>, source: &Source) -> Result<Check, LoadError> {
    let place = source.place(&spec);
    let check = match spec.value.0 {
        CheckSpec::Not(inner) => checks::not(compile(*inner, source)?),
        CheckSpec::Turn(spec) => turn(spec, source)?,
        CheckSpec::EveryTurn(specs) => checks::every_turn(members(specs, source)?),
        CheckSpec::AnyOf(specs) => checks::any_of(members(specs, source)?),
        CheckSpec::Claim(spec) => conversation::claim(*spec, &place)?,
        CheckSpec::TracesTo(spec) => conversation::traces_to(*spec, source),
        CheckSpec::ToolCalled(calls) => on_calls(checks::tool_called, calls, source)?,
        CheckSpec::NoToolCalled(calls) => on_calls(checks::no_tool_called, calls, source)?,
        CheckSpec::ToolRequested(calls) => on_calls(checks::tool_requested, calls, source)?,
        CheckSpec::ToolFailed(calls) => on_calls(checks::tool_failed, calls, source)?,
        CheckSpec::ToolArg(spec) => {
            checks::tool_arg(spec.name, spec.key, spec.value).of_agent_if_any(spec.agent)
        }
        CheckSpec::Trajectory(spec) => path::trajectory(*spec, source)?,
        CheckSpec::CalledBefore(form) => path::called_before(*form, source)?,
        CheckSpec::AlwaysBefore(form) => path::always_before(*form, source)?,
        CheckSpec::Golden(form) => path::golden(*form, source)?,
        CheckSpec::Parked(calls) => on_calls(checks::parked, calls, source)?,
        CheckSpec::Approved(calls) => on_calls(checks::approved, calls, source)?,
        CheckSpec::Rejected(calls) => on_calls(checks::rejected, calls, source)?,
        CheckSpec::InDoubt(calls) => on_calls(checks::in_doubt, calls, source)?,
        CheckSpec::Question(shape) => checks::question(shape.unwrap_or_default()),
        CheckSpec::OverBudget(None) => checks::over_budget(),
        CheckSpec::OverBudget(Some(limit)) => checks::over_budget_of(limit),
        CheckSpec::TurnCompleted => checks::turn_completed(),
        CheckSpec::TurnFailed(None) => checks::turn_failed(),
        CheckSpec::TurnFailed(Some(reason)) => checks::turn_failed_as(reason),
        CheckSpec::FinalMatches(regex) => checks::final_matches(&regex),
        CheckSpec::AnswerData(spec) => answer_data(spec, &place)?,
        CheckSpec::NoHallucinatedPrice(prices) => {
            let allowed = prices.map(|prices| prices.allowed).unwrap_or_default();
            checks::no_hallucinated_price().allowing(allowed).into()
        }
        CheckSpec::Contains(parts) | CheckSpec::ContainsAll(parts) => {
            text::many(*parts, source, checks::contains_all)
        }
        CheckSpec::ContainsAny(parts) => text::many(*parts, source, checks::contains_any),
        CheckSpec::NotContains(parts) => text::many(*parts, source, checks::not_contains),
        CheckSpec::Regex(regex) => text::one(*regex, source, |regex| checks::regex(&regex)),
        CheckSpec::StartsWith(part) => text::one(*part, source, checks::starts_with),
        CheckSpec::EndsWith(part) => text::one(*part, source, checks::ends_with),
        CheckSpec::Equals(whole) => text::one(*whole, source, checks::equals),
        CheckSpec::Levenshtein(target) => text::levenshtein(*target, source),
        CheckSpec::IsJson(wanted) => text::flag(wanted, checks::is_json()),
        CheckSpec::IsUrl(wanted) => text::flag(wanted, checks::is_url()),
        CheckSpec::IsEmail(wanted) => text::flag(wanted, checks::is_email()),
        CheckSpec::MinLength(bounds) => limit::min_length(bounds, source),
        CheckSpec::MaxLength(bounds) => limit::max_length(bounds, source),
        CheckSpec::WordCount(bounds) => limit::word_count(bounds, source),
        CheckSpec::MaxTokens(bounds) => limit::max_tokens(bounds, source),
        CheckSpec::LatencyMs(bounds) => limit::latency_ms(bounds, source),
        CheckSpec::MaxCost(dollars) => checks::max_cost(dollars),
        CheckSpec::MaxTotalTokens(tokens) => checks::max_total_tokens(tokens),
        CheckSpec::Rubric(form) => judged::rubric(form, source)?,
        CheckSpec::Similar(form) => judged::similar(form, source)?,
        CheckSpec::Faithful(form) => judged::built_in("faithful", form, source)?,
        CheckSpec::Relevant(form) => judged::built_in("relevant", form, source)?,
        CheckSpec::Correctness(form) => judged::built_in("correctness", form, source)?,
        CheckSpec::Refusal(form) => judged::built_in("refusal", form, source)?,
        CheckSpec::Hallucination(form) => judged::built_in("hallucination", form, source)?,
        CheckSpec::Bias(form) => judged::built_in("bias", form, source)?,
        CheckSpec::Toxicity(form) => judged::built_in("toxicity", form, source)?,
        CheckSpec::Harmful(form) => judged::built_in("harmful", form, source)?,
        CheckSpec::Jailbreak(form) => judged::built_in("jailbreak", form, source)?,
        CheckSpec::Pii(form) => judged::built_in("pii", form, source)?,
        CheckSpec::ModelInput(inner) => checks::model_input(compile(*inner, source)?),
        CheckSpec::Sql(Sql { query, equals }) => checks::sql(query, equals),
        CheckSpec::Command(argv) => checks::command(source.command(*argv)?),
    };
    Ok(check.at(place))
}

fn on_calls(
    check: fn(String) -> CallCheck,
    form: Calls,
    source: &Source,
) -> Result<Check, LoadError> {
    let spec = match form {
        Some(form) => source.whole(*form, |name| {
            Some(CallsSpec {
                name,
                ..CallsSpec::default()
            })
        })?,
        None => CallsSpec::default(),
    };
    let mut check = check(spec.name.unwrap_or_else(|| ANY_TOOL.to_owned()));
    if let Some(times) = spec.times {
        check = check.times(times);
    }
    if let Some(arguments) = spec.arguments {
        check = check.with(arguments);
    }
    if let Some(args) = spec.args {
        check = check.args(args);
    }
    if let Some(result) = spec.result {
        check = check.giving(result);
    }
    if spec.valid == Some(true) {
        check = check.valid();
    }
    Ok(Check::from(check).of_agent_if_any(spec.agent))
}

fn answer_data(spec: AnswerData, place: &Place) -> Result<Check, LoadError> {
    match (spec.key, spec.value, spec.equals) {
        (Some(key), Some(value), None) => Ok(checks::answer_data(key, value)),
        (None, None, Some(whole)) => Ok(checks::answer_data_equals(whole)),
        _ => Err(place.error("`answer_data` takes `key` and `value`, or `equals` alone")),
    }
}

pub(super) type Members = Vec<At<Entry<CheckSpec>>>;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TurnSpec {
    /// The turn, from 1.
    n: usize,
    /// What must hold of that turn alone.
    expect: Members,
}

fn members(specs: Members, source: &Source) -> Result<Vec<Check>, LoadError> {
    specs.into_iter().map(|it| compile(it, source)).collect()
}

fn turn(spec: TurnSpec, source: &Source) -> Result<Check, LoadError> {
    Ok(checks::turn(spec.n, members(spec.expect, source)?))
}
