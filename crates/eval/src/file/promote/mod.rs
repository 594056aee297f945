//! From a kept run to a scenario that repeats it without a key.

mod explored;
mod fields;
mod needed;
mod user;

use std::path::Path;

use dryturn_messages::{Reply, Stop};
use dryturn_model::KEY_REMOVED;
use dryturn_trajectory::{Call, CallStatus, Seen};
use serde_json::{Map, Value, json};

use super::yaml::{At, Fields, Source, Tree, scalar_text, write_fields};
use crate::run::Origin;
use crate::{KeptRun, LoadError, Place};
use explored::Found;
use fields::{insert_before_checks, value_of};

/// The keys that the script takes the place of.
const REPLACED: [&str; 9] = [
    "script",
    "explore",
    "inject",
    "mode",
    "model",
    "iterations",
    "success_rate",
    "confidence",
    "until_sure",
];

/// A scenario file in which a script says what the model said in the run that is kept in `dir`.
/// It lists what a simulated user said, and expects the calls that failed or were invalid in that
/// run. All else is as the scenario's own file now has it.
///
/// The script of a run that an exploration found fails in the same way. It lets its last call fail or
/// be rejected, so that it passes once the tools are mended.
pub fn promote(dir: &Path) -> Result<String, LoadError> {
    let refuse = |why: &str| Place::whole(dir).error(why);
    let kept =
        KeptRun::read(dir)?.ok_or_else(|| refuse("this is not the folder of a finished run"))?;
    let Origin {
        file,
        row,
        replies,
        takes_no_decisions,
    } = kept.origin.ok_or_else(|| {
        refuse("this run cannot be promoted: its scenario is in Rust, or its model never replied")
    })?;
    let run = &kept.run;
    let found = run
        .explored
        .as_ref()
        .map(|explored| Found { run, explored });
    if let Some(why) = found.as_ref().and_then(Found::why_unrepeatable) {
        return Err(refuse(&why));
    }
    let script = match &found {
        Some(found) => found.script(),
        None => replies.iter().map(step).collect(),
    };
    if script.to_string().contains(KEY_REMOVED) {
        return Err(refuse(
            "this run cannot be promoted: a secret was removed from its model's replies, \
             so a script of them would not repeat it",
        ));
    }
    let source = Source::read(&file)?;
    let top_level = match source.parse::<At<Tree>>()? {
        Some(tree) => tree.value.into_fields(),
        None => Fields::new(),
    };
    let mut settings = Fields::new();
    let mut scenarios = Vec::new();
    for (key, value) in top_level {
        if key == "scenarios" {
            scenarios = value.value.into_items();
        } else if key != "model" {
            settings.push((key, value));
        }
    }

    let tree = |json: &Value| fields::tree(json).map_err(|why| refuse(&why));
    let name = &kept.scenario;
    let mut scenario = match &row {
        Some(row) => tree(row)?.value.into_fields(),
        None => find_named(scenarios, name, &source).ok_or_else(|| {
            Place::whole(&file).error(format!("there is no longer a scenario named `{name}`"))
        })?,
    };
    let new_name = tree(&format!("{name} (promoted)").into())?;
    scenario.retain(|(key, _)| key != "name");
    scenario.insert(0, ("name".to_owned(), new_name));
    if script != json!([]) {
        set_script(&mut scenario, tree(&script)?);
    } else if value_of(&scenario, "explore").is_some() {
        return Err(refuse(
            "this run cannot be promoted: it ended before its model replied",
        ));
    }
    user::write_out(&mut scenario, run).map_err(|why| refuse(&why))?;
    let checks = match &found {
        Some(found) => {
            keep_inputs(&mut scenario, run.record.turns.len());
            // A turn that stayed parked would fail the scenario once the hole is mended.
            let approves_all = value_of(&scenario, "on_review") == Some(json!("approve_all"));
            if !takes_no_decisions && !approves_all {
                insert_before_checks(&mut scenario, "on_review", tree(&"reject_all".into())?);
            }
            if run.fault.is_some() {
                insert_before_checks(&mut scenario, "faults", tree(&"sweep".into())?);
            }
            if run.crash_point.is_some() {
                insert_before_checks(&mut scenario, "crash", tree(&"sweep".into())?);
            }
            found.checks()
        }
        None => checks_on_failures(&run.record.trajectory.calls),
    };
    for check in checks {
        if !has_check(&scenario, &check) {
            add_check(&mut scenario, tree(&json!([check]))?);
        }
    }

    keep_env_secret(&settings, &source);
    keep_env_secret(&scenario, &source);
    for fields in [&mut settings, &mut scenario] {
        keep_headers_secret(fields, &source);
        for (name, value) in fields_under(fields, "env") {
            if dryturn_model::redact(scalar_text(value, &source).to_string()).contains(KEY_REMOVED)
            {
                // The mask would pass for the value. This is refused by name until it is exported.
                *value = tree(&format!("${{{name}}}").into())?;
            }
        }
        for (name, value) in mcp_headers(fields) {
            let template = scalar_text(value, &source).to_string();
            crate::world::keep_header_secret(name, &template);
            if !template.contains("${") {
                let variable = name.to_ascii_uppercase().replace('-', "_");
                *value = tree(&format!("${{{variable}}}").into())?;
            }
        }
    }
    let mut yaml =
        "# Its paths are relative to the folder of the scenario that it came from.\n".to_owned();
    if found.is_some() {
        yaml += explored::ADVICE;
    }
    write_fields(&settings, &source, "", "", &mut yaml);
    yaml += "scenarios:\n";
    write_fields(&scenario, &source, "  - ", "    ", &mut yaml);
    Ok(dryturn_model::redact(yaml))
}

/// Makes the credentials that are written under `env` known as secrets, as loading them would.
fn keep_env_secret(fields: &Fields, source: &Source) {
    for (key, env) in fields {
        if key == "env"
            && let Tree::Fields(variables) = &env.value
        {
            for (name, value) in variables {
                let template = scalar_text(value, source);
                crate::world::keep_secret_of(name, &template);
            }
        }
    }
}

/// Makes the credentials in the headers of a service known as secrets.
fn keep_headers_secret(mut fields: &Fields, source: &Source) {
    for wanted in ["agent", "http", "headers"] {
        let found = fields.iter().find(|(key, _)| key == wanted);
        let Some(Tree::Fields(inner)) = found.map(|(_, tree)| &tree.value) else {
            return;
        };
        fields = inner;
    }
    for (name, value) in fields {
        crate::world::keep_header_secret(name, &scalar_text(value, source));
    }
}

fn fields_under<'a>(fields: &'a mut Fields, wanted: &str) -> &'a mut [(String, At<Tree>)] {
    let found = fields.iter_mut().find(|(key, _)| key == wanted);
    match found.map(|(_, found)| &mut found.value) {
        Some(Tree::Fields(inner)) => inner,
        _ => &mut [],
    }
}

/// The headers of every MCP server. One that is written out is a secret, and is not printed.
fn mcp_headers(fields: &mut Fields) -> Vec<&mut (String, At<Tree>)> {
    let mut headers = Vec::new();
    for (_, server) in fields_under(fields, "mcp") {
        if let Tree::Fields(keys) = &mut server.value {
            headers.extend(fields_under(keys, "headers"));
        }
    }
    headers
}

fn find_named(scenarios: Vec<At<Tree>>, name: &str, source: &Source) -> Option<Fields> {
    let is_the_name =
        |(key, value): &(String, At<Tree>)| key == "name" && scalar_text(value, source) == name;
    scenarios
        .into_iter()
        .map(|scenario| scenario.value.into_fields())
        .find(|fields| fields.iter().any(is_the_name))
}

/// Puts `script` before the decisions and the checks, and drops the keys that it replaces.
fn set_script(scenario: &mut Fields, script: At<Tree>) {
    scenario.retain(|(key, _)| !REPLACED.contains(&key.as_str()));
    let position = scenario
        .iter()
        .position(|(key, _)| ["human", "on_review", "expect", "always"].contains(&key.as_str()))
        .unwrap_or(scenario.len());
    scenario.insert(position, ("script".to_owned(), script));
}

/// Drops the inputs after the first `sent`, for which the script has no steps.
fn keep_inputs(scenario: &mut Fields, sent: usize) {
    for (key, value) in scenario {
        if key == "input"
            && let Tree::Items(inputs) = &mut value.value
        {
            inputs.truncate(sent);
        }
    }
}

/// A check for each call that failed or was invalid, without which it would fail a scripted run.
fn checks_on_failures(calls: &[Call]) -> Vec<Value> {
    let mut checks = Vec::new();
    for call in calls {
        let name = match call.status {
            CallStatus::Failed if call.seen != Some(Seen::InModelTraffic) => "tool_failed",
            CallStatus::Failed | CallStatus::Invalid => "tool_requested",
            _ => continue,
        };
        checks.push(json!({name: call.name}));
    }
    checks
}

fn has_check(scenario: &Fields, check: &Value) -> bool {
    scenario.iter().any(|(key, checks)| match &checks.value {
        Tree::Items(checks) if key == "expect" || key == "always" => {
            checks.iter().any(|it| it.value.to_json() == *check)
        }
        _ => false,
    })
}

/// Adds the one check in `list` to the end of `expect`.
fn add_check(scenario: &mut Fields, list: At<Tree>) {
    let Some((_, expect)) = scenario.iter_mut().find(|(key, _)| key == "expect") else {
        scenario.push(("expect".to_owned(), list));
        return;
    };
    match &mut expect.value {
        Tree::Items(checks) => checks.extend(list.value.into_items()),
        _ => *expect = list,
    }
}

/// A reply as a step of a script.
fn step(reply: &Reply) -> Value {
    let mut step = Map::new();
    if !reply.text.is_empty() || (reply.calls.is_empty() && reply.data.is_none()) {
        step.insert("text".to_owned(), json!(reply.text));
    }
    if let Some(data) = &reply.data {
        step.insert("data".to_owned(), data.clone());
    }
    if !reply.calls.is_empty() {
        let calls = reply
            .calls
            .iter()
            .map(|call| json!({"name": call.name, "arguments": call.arguments}));
        step.insert("calls".to_owned(), calls.collect());
    }
    if reply.stop != Stop::Finished {
        step.insert("stop".to_owned(), json!(reply.stop));
    }
    if let Some(usage) = reply.usage {
        step.insert("usage".to_owned(), json!(usage));
    }
    step.into()
}
