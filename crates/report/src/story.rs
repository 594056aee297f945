//! An exploration, told to a reader who has not seen the tools' code.

use std::collections::BTreeMap;

use dryturn_results::{Exploration, Explored, RunResult, ScenarioResult, Status, replace_in_texts};
use dryturn_text::{brief, counted, listed};
use dryturn_trajectory::{Call, CallStatus, Choice};
use serde::Serialize;
use serde_json::Value;

/// How many calls are told of a run that ended in an error.
const CALLS_BEFORE_AN_ERROR: usize = 6;

/// A label, and what it labels.
#[derive(Serialize)]
pub(crate) struct Line {
    pub(crate) label: String,
    pub(crate) text: String,
}

fn line(label: impl Into<String>, text: impl Into<String>) -> Line {
    Line {
        label: label.into(),
        text: text.into(),
    }
}

/// What the user said, each call with what came of it, and any crash.
pub(crate) fn events(run: &RunResult) -> Vec<Line> {
    let explored = run.explored.clone().unwrap_or_default();
    let calls = &run.record.trajectory.calls;
    let mut lines = Vec::new();
    let mut turns = run.record.turns.iter().enumerate().peekable();
    // An error that could not be shrunk, such as a timeout, lies in the last calls.
    let mut left_out = 0;
    if run.status == Status::Errored {
        left_out = calls.len().saturating_sub(CALLS_BEFORE_AN_ERROR);
    }
    for (position, call) in calls.iter().enumerate().skip(left_out) {
        while let Some((_, turn)) = turns.next_if(|(number, _)| *number <= call.turn) {
            lines.push(line("user", brief(&turn.input)));
        }
        if left_out > 0 && position == left_out {
            lines.push(line("left out", counted(left_out, "earlier call")));
        }
        let mut text = format!("{}({})", call.name, arguments(call, &explored));
        let first_of_its_step = calls[..position].iter().position(|it| it.step == call.step);
        if let Some(first) = first_of_its_step {
            text += &format!(", at once with call {}", first + 1);
        }
        text += &format!("\n{}", outcome(run, position, &explored));
        lines.push(line(format!("call {}", position + 1), text));
    }
    for (_, turn) in turns {
        lines.push(line("user", brief(&turn.input)));
    }
    if let Some(point) = &run.crash_point {
        lines.push(line("killed", point));
    }
    for repeat in run.kills.iter().flat_map(|kill| &kill.repeats) {
        let text = format!("{} acted again after the recovery", repeat.tool);
        lines.push(line("again", text));
    }
    if let Some(fault) = &run.fault {
        lines.push(line("fault", fault.to_string()));
    }
    lines
}

/// Each argument is cut short alone, so that a long one hides no other.
fn arguments(call: &Call, explored: &Explored) -> String {
    match explored.arguments_of(call) {
        Value::Object(fields) => {
            let pairs = fields
                .iter()
                .map(|(name, value)| format!("{}: {}", name.escape_debug(), brief(value)));
            pairs.collect::<Vec<_>>().join(", ")
        }
        other => brief(other),
    }
}

/// What people decided about the call at `position`, and how it ended.
fn outcome(run: &RunResult, position: usize, explored: &Explored) -> String {
    let call = &run.record.trajectory.calls[position];
    let mut parts = Vec::new();
    for decision in &run.record.decisions {
        if decision.call != Some(position) {
            continue;
        }
        let choice = &decision.choice;
        parts.push(match choice {
            Choice::Approve | Choice::Edit { .. } | Choice::Reject { .. } => {
                format!("{choice} at its review")
            }
            _ => choice.to_string(),
        });
    }
    if call.status != CallStatus::Rejected || parts.is_empty() {
        parts.push(ending(call, explored));
    }
    parts.join(", then ")
}

fn ending(call: &Call, explored: &Explored) -> String {
    let mut call = call.clone();
    if let Some(result) = &mut call.result
        && let Some(folder) = explored.folder.as_deref().filter(|it| !it.is_empty())
    {
        replace_in_texts(result, folder, Explored::FOLDER);
    }
    // A tool's error may have line breaks, and must not pass for further lines of the story.
    let outcome = call.describe_outcome().replace('\n', "\\n");
    match &call.result {
        Some(result) if call.status == CallStatus::Ran && !result.is_null() => {
            format!("{outcome}, and gave {}", brief(result))
        }
        _ => outcome,
    }
}

/// How much was tried, how far a failure was shrunk, and the tools that were left out.
pub(crate) fn effort(result: &ScenarioResult) -> Vec<Line> {
    let Some(exploration) = &result.exploration else {
        return Vec::new();
    };
    let mut lines = vec![line("explored", tried(exploration, result.status))];
    if let Some(shrunk) = shrunk(exploration, result) {
        lines.push(line("shrunk", shrunk));
    }
    if result.status == Status::Passed {
        lines.extend(reach(exploration));
    }
    // A search that stops at a failure has not had its chance to reach every tool.
    if result.status != Status::Failed && exploration.has_gaps() {
        let gaps = gaps(exploration).into_iter();
        lines.extend(gaps.map(|gap| line("untried", gap)));
        lines.push(line("to fix", advice(exploration)));
    }
    if !exploration.withheld.is_empty() {
        let tools = listed(&exploration.withheld);
        let why = "may act outside the run; stub each, or list it under `real`";
        lines.push(line("withheld", format!("{tools} {why}")));
    }
    lines
}

/// [`effort`] on one line, without the advice.
pub(crate) fn gist(result: &ScenarioResult) -> Option<String> {
    let exploration = result.exploration.as_ref()?;
    let mut text = format!("explored {}", tried(exploration, result.status));
    if result.status == Status::Passed {
        for Line { text: more, .. } in reach(exploration) {
            text += &format!("; {more}");
        }
    } else if result.status != Status::Failed {
        for gap in gaps(exploration) {
            text += &format!("; {gap}");
        }
    }
    if !exploration.withheld.is_empty() {
        text += &format!("; withheld {}", listed(&exploration.withheld));
    }
    Some(text)
}

fn tried(exploration: &Exploration, status: Status) -> String {
    let mut text = format!(
        "{} with {} and {} (seed {})",
        counted(exploration.runs, "conversation"),
        counted(exploration.calls, "call"),
        counted(exploration.outcomes, "distinct outcome"),
        exploration.seed
    );
    if status == Status::Passed {
        text += "; none of these broke a check";
    }
    text
}

/// How far a pass goes: what its conversations did, and what they could not show.
fn reach(exploration: &Exploration) -> Vec<Line> {
    let mut lines = Vec::new();
    if exploration.longest > 0 {
        let text = format!(
            "no conversation had more than {}, of the {} that `calls` allows",
            counted(exploration.longest, "call"),
            exploration.calls_allowed
        );
        lines.push(line("depth", text));
    }
    if let Some(changes) = exploration.changes {
        let text = format!(
            "the database was seen to change in {}",
            counted(changes, "call")
        );
        lines.push(line("changes", text));
    }
    if exploration.faults > 0 {
        let repeats = counted(exploration.faults, "repeated conversation");
        lines.push(line(
            "faults",
            format!("{repeats} had a call fail or lose its result"),
        ));
    }
    if exploration.crashes > 0 {
        let repeats = counted(exploration.crashes, "repeated conversation");
        lines.push(line(
            "crashes",
            format!("the agent was killed in {repeats}"),
        ));
    }
    let tools = exploration.tools.tools();
    let only_reviewed = tools.filter(|(_, counts)| counts.parked > 0 && !counts.has_run());
    let names: Vec<&str> = only_reviewed.map(|(name, _)| name).collect();
    if !names.is_empty() {
        let text = format!(
            "{} reached a review, but no call was seen to run",
            listed(names)
        );
        lines.push(line("not run", text));
    }
    lines
}

/// A sentence for each group of tools that were left untested in the same way.
fn gaps(exploration: &Exploration) -> Vec<String> {
    let mut groups: BTreeMap<String, Vec<&String>> = BTreeMap::new();
    for tool in &exploration.unreached {
        let how = if has_run(exploration, tool) {
            "gave an error in every call that ran"
        } else {
            "never ran or reached a review"
        };
        groups.entry(how.to_owned()).or_default().push(tool);
    }
    for (tool, tables) in &exploration.idle {
        let how = format!("ran, but never changed a row of {}", listed(tables));
        groups.entry(how).or_default().push(tool);
    }
    let sentence = |(how, tools): (String, Vec<&String>)| format!("{} {how}", listed(tools));
    groups.into_iter().map(sentence).collect()
}

fn advice(exploration: &Exploration) -> String {
    let mut text = "give arguments that work, as in `explore: {values: {ARGUMENT: [VALUE]}}`, \
                    or allow more `runs` or `calls`"
        .to_owned();
    let has_idle_tools = !exploration.idle.is_empty();
    if has_idle_tools {
        text += "\nsee that the tools write to the database and the tables that the checks read";
    }
    let mut unreached = exploration.unreached.iter();
    if has_idle_tools || unreached.any(|tool| has_run(exploration, tool)) {
        text += "\nlist a tool that only reads, or must refuse every call, as in \
                 `explore: {may_do_nothing: [TOOL]}`";
    }
    text
}

fn has_run(exploration: &Exploration, tool: &str) -> bool {
    exploration.tools.tool(tool).is_some_and(|it| it.has_run())
}

/// How far the failing conversation was shrunk, if there was one.
pub(crate) fn shrunk(exploration: &Exploration, result: &ScenarioResult) -> Option<String> {
    let shrinking = exploration.shrinking?;
    let calls = result.runs.first()?.record.trajectory.calls.len();
    let before = counted(shrinking.calls_before, "call");
    let tries = counted(shrinking.runs, "more conversation");
    if calls < shrinking.calls_before {
        Some(format!("from {before} to {calls}, in {tries}"))
    } else {
        Some(format!("no shorter than its {before}, in {tries}"))
    }
}
