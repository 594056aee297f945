//! From a kept run to a scenario that repeats it without a key.

use std::path::Path;

use dryturn_messages::{Reply, Stop};
use serde::Deserialize;
use serde_json::{Value, json};

use super::forms::At;
use super::source::Source;
use super::tree::{self, Tree};
use crate::kept::Origin;
use crate::{KeptRun, LoadError, Place};

/// The keys that the script takes the place of.
const REPLACED: [&str; 7] = [
    "script",
    "mode",
    "model",
    "iterations",
    "success_rate",
    "confidence",
    "until_sure",
];

/// A scenario file in which a script says what the model said in the run that is kept in `dir`.
/// All else is as the scenario's own file now has it.
pub fn promote(dir: &Path) -> Result<String, LoadError> {
    let refuse = |why: &str| Place::whole(dir).error(why);
    let kept =
        KeptRun::read(dir)?.ok_or_else(|| refuse("this is not the folder of a finished run"))?;
    let Origin { file, row, replies } = kept.origin.ok_or_else(|| {
        refuse("this run cannot be promoted: its scenario is in Rust, or its model never replied")
    })?;
    let source = Source::read(&file)?;
    let mut settings = source
        .parse::<At<Tree>>()?
        .map(|tree| tree.value.into_fields())
        .unwrap_or_default();
    let scenarios = settings
        .extract_if(.., |(key, _)| key == "scenarios")
        .flat_map(|(_, list)| list.value.into_items())
        .collect::<Vec<_>>();
    let is_named = |fields: &Vec<(String, At<Tree>)>| {
        fields
            .iter()
            .any(|(key, name)| key == "name" && tree::text(name, &source) == kept.scenario)
    };
    let tree =
        |json: &Value| At::<Tree>::deserialize(json).map_err(|cause| refuse(&cause.to_string()));
    let mut scenario = match &row {
        Some(row) => tree(row)?.value.into_fields(),
        None => scenarios
            .into_iter()
            .map(|scenario| scenario.value.into_fields())
            .find(is_named)
            .ok_or_else(|| {
                Place::whole(&file).error(format!(
                    "there is no longer a scenario named `{}`",
                    kept.scenario
                ))
            })?,
    };
    scenario.retain(|(key, _)| key != "name");
    scenario.insert(
        0,
        (
            "name".to_owned(),
            tree(&format!("{} (promoted)", kept.scenario).into())?,
        ),
    );
    if !replies.is_empty() {
        scenario.retain(|(key, _)| !REPLACED.contains(&key.as_str()));
        let before_checks = scenario
            .iter()
            .position(|(key, _)| ["human", "expect", "always"].contains(&key.as_str()));
        scenario.insert(
            before_checks.unwrap_or(scenario.len()),
            (
                "script".to_owned(),
                tree(&replies.iter().map(step).collect())?,
            ),
        );
    }
    settings.retain(|(key, _)| key != "model");

    let mut yaml =
        "# Its paths are relative to the folder of the scenario that it came from.\n".to_owned();
    Tree::Fields(settings).write_fields(&source, "", "", &mut yaml);
    yaml += "scenarios:\n";
    Tree::Fields(scenario).write_fields(&source, "  - ", "    ", &mut yaml);
    Ok(dryturn_model::redact(yaml))
}

fn step(reply: &Reply) -> Value {
    let calls = reply
        .calls
        .iter()
        .map(|call| json!({"name": call.name, "arguments": call.arguments}));
    let fields = [
        (!reply.text.is_empty() || (reply.calls.is_empty() && reply.data.is_none()))
            .then(|| ("text", json!(reply.text))),
        reply.data.clone().map(|data| ("data", data)),
        (!reply.calls.is_empty()).then(|| ("calls", calls.collect())),
        (reply.stop != Stop::Finished).then(|| ("stop", json!(reply.stop))),
        reply.usage.map(|usage| ("usage", json!(usage))),
    ];
    fields.into_iter().flatten().collect()
}
