//! Asking a judge about a run's answer.

use std::sync::Arc;

use dryturn_bridge::process::Exit;
use dryturn_judge::{
    BUILT_IN, Ballot, Case, Criterion, Grader, Judge, Needs, Prompt, Verdict, async_trait,
};
use dryturn_model::{ModelConfig, ModelProvider, redact};
use dryturn_trajectory::{Call, Record};
use serde_json::json;

use super::context::Run;
use crate::checks::Grading;
use crate::command::Command;
use crate::scenario::JudgeChoice;
use crate::world::{ModelChoice, ToolOutput, Unavailable, World};

const DEFAULT_EMBEDDINGS: &str = "text-embedding-3-small";

/// The judge's grade on `criterion`. `results` gives those of the calls in `record`.
pub(super) async fn grade(
    run: &Run<'_>,
    criterion: &Criterion,
    record: &Record,
    results: impl FnOnce() -> Vec<ToolOutput>,
) -> Result<Grading, String> {
    if record.answer().is_none() {
        return Ok(Grading::NoAnswer);
    }
    let judge = match judge(run) {
        Ok(judge) => judge,
        Err(why) => return skipped(&why),
    };
    let mut case = case(run, record);
    // The built-in criteria are about the answer alone.
    if !BUILT_IN.contains(&criterion.name.as_str()) {
        let lines = history(record, results());
        case.history = lines.into_iter().map(redact).collect();
    }
    Ok(Grading::Graded(judge.grade(criterion, &case).await))
}

/// Whether the answer's embedding is near that of the expected output.
pub(super) async fn similar(
    run: &Run<'_>,
    threshold: f64,
    record: &Record,
) -> Result<Grading, String> {
    if record.answer().is_none() {
        return Ok(Grading::NoAnswer);
    }
    let config = embeddings_config(run.case.setup.judge());
    let embedder = match run.models.embedder(&config) {
        Ok(embedder) => embedder,
        Err(why) => return skipped(&why),
    };
    let grade = dryturn_judge::similar(&embedder, &case(run, record), threshold).await;
    Ok(Grading::Graded(grade))
}

/// A skip if there only is no judge here, and an error if it is set up wrongly.
fn skipped(why: &Unavailable) -> Result<Grading, String> {
    if why.is_a_skip() {
        Ok(Grading::Skipped {
            skipped: why.to_string(),
        })
    } else {
        Err(why.to_string())
    }
}

fn judge(run: &Run<'_>) -> Result<Judge, Unavailable> {
    Ok(match run.case.setup.judge() {
        JudgeChoice::Http { config, votes, .. } => {
            let model = run.models.for_judge(&ModelChoice::Http(config))?;
            Judge::model(model).votes(votes)
        }
        JudgeChoice::Command { command, votes } => {
            // It keeps its keys, and may well ask a model.
            run.models.require_online()?;
            let grader = ProgramGrader {
                command,
                world: run.world.clone(),
            };
            Judge::new(Arc::new(grader)).votes(votes)
        }
        JudgeChoice::Own(judge) => {
            let votes = judge.most_votes();
            match judge.grader().needs() {
                Needs::Nothing => judge,
                Needs::Model(model) => {
                    Judge::model(run.models.for_judge(&ModelChoice::Own(model))?).votes(votes)
                }
                Needs::Unknown => {
                    Judge::new(run.models.grader(judge.grader().clone())?).votes(votes)
                }
            }
        }
    })
}

/// The judge's own server if it can have embeddings, and else OpenAI's.
fn embeddings_config(judge: JudgeChoice) -> ModelConfig {
    let mut server = ModelConfig::default();
    let mut name = None;
    if let JudgeChoice::Http {
        config, embeddings, ..
    } = judge
    {
        if config.provider == Some(ModelProvider::OpenAi) {
            server = ModelConfig::clone(&config);
        }
        name = embeddings;
    }
    server.provider = Some(ModelProvider::OpenAi);
    server.name = Some(name.unwrap_or_else(|| DEFAULT_EMBEDDINGS.to_owned()));
    server.price = None;
    server
}

/// The last turn, with what the scenario gives judges to hold it against. A judge is sent
/// no secret.
fn case(run: &Run<'_>, record: &Record) -> Case {
    let mut case = run.case.scenario.reference.clone();
    let input = record.turns.last().map(|turn| turn.input.clone());
    case.input = redact(input.unwrap_or_default());
    case.output = redact(record.text().to_owned());
    case.context = case.context.into_iter().map(redact).collect();
    case.expected_output = case.expected_output.map(redact);
    case
}

/// Each call's result, as the judge is to see it.
pub(super) fn results(run: &Run<'_>, record: &Record) -> Vec<ToolOutput> {
    let output = |call: &Call| ToolOutput {
        tool: call.name.clone(),
        result: call.result.clone().unwrap_or_default(),
    };
    let results = record.trajectory.calls.iter().map(output).collect();
    if run.case.setup.judge().is_recorded() {
        run.models.recording.results_for_judge(results)
    } else {
        results
    }
}

/// The earlier turns and all calls, one to a line.
fn history(record: &Record, results: Vec<ToolOutput>) -> Vec<String> {
    let mut lines = Vec::new();
    let mut calls = record.trajectory.calls.iter().zip(results).peekable();
    for (number, turn) in record.turns.iter().enumerate() {
        let is_earlier = number + 1 < record.turns.len();
        if is_earlier {
            lines.push(format!("user: {}", turn.input));
        }
        while let Some((call, ToolOutput { result, .. })) =
            calls.next_if(|(call, _)| call.turn == number)
        {
            let Call {
                name,
                arguments,
                status,
                ..
            } = call;
            lines.push(format!("call: {name} {arguments} ({status}): {result}"));
        }
        if is_earlier && let Some(step) = turn.steps.last() {
            lines.push(format!("assistant: {}", step.text));
        }
    }
    lines
}

/// A program that reads the criterion, the case and the prompt as JSON, and prints a verdict.
struct ProgramGrader {
    command: Command,
    world: Arc<World>,
}

impl ProgramGrader {
    async fn verdict(&self, criterion: &Criterion, case: &Case) -> Result<Verdict, String> {
        let prompt = Prompt::new(criterion, case);
        let asked = json!({"criterion": criterion, "case": case, "prompt": prompt});
        let ran = self
            .world
            .run_judge(&self.command, &format!("{asked}\n"))
            .await;
        let finished = ran.map_err(|why| why.to_string())?;
        match finished.exit {
            Exit::Success => Verdict::parse(&finished.stdout),
            _ => Err(format!("the judge {}: {finished}", self.command)),
        }
    }
}

#[async_trait]
impl Grader for ProgramGrader {
    async fn vote(&self, criterion: &Criterion, case: &Case) -> Ballot {
        self.verdict(criterion, case).await.into()
    }
}
