//! Messages name a file's keys. For a scenario in Rust, this adds the methods that stand for them.

use dryturn_results::{Failure, LoadErrors, Place};

/// Keys whose method has another name, each as it stands between backticks.
const KEYS: &[(&str, &str)] = &[
    ("script", ".call(…).text(…)"),
    ("mode", ".live()"),
    ("on_review", ".policy(…)"),
    ("success_rate", ".goal(Goal::runs(n).success_rate(…))"),
    ("confidence", "Goal::confidence"),
    ("until_sure", "Goal::until_sure"),
    ("tools", ".stub(…)"),
    ("returns", "Stub::returns"),
    ("returns_each", "Stub::returns_each"),
    ("fails", "Stub::fails"),
    ("parameters", "Stub::parameters"),
    ("into", "Inject::into_results_of"),
];

/// How advice to write a key with its value begins.
const ADVICE: &[(&str, &str)] = &[
    ("mode: real", ".live()"),
    ("crash: sweep", ".crash(Crash::Sweep)"),
    ("faults: sweep", ".faults(Faults::Sweep)"),
    (
        "explore: {with: [crashes]}",
        "Explore::with(MixIn::Crashes)",
    ),
    ("explore: {with: [faults]}", "Explore::with(MixIn::Faults)"),
    ("with: [crashes]", "Explore::with(MixIn::Crashes)"),
    ("with: [faults]", "Explore::with(MixIn::Faults)"),
    ("explore: {runs: ", "Explore::runs"),
    ("real: ", ".real([…])"),
    ("may_do_nothing: ", "Explore::may_do_nothing"),
    ("vary: ", ".vary([…])"),
    ("effect: idempotent", ".effect(Effect::Idempotent)"),
    ("tool_requested: ", ".expect(tool_requested(…))"),
    ("protocol: jsonl", ".protocol(Protocol::Jsonl)"),
];

pub(super) fn add_to_errors(mut errors: LoadErrors) -> LoadErrors {
    for error in &mut errors.0 {
        let method = |quoted: &str| method_of_key(quoted).or_else(|| method_of_advice(quoted));
        error.cause += &note(&error.place, &error.cause, method);
    }
    errors
}

/// A failure may quote a model or a tool, so a single word in it is not taken for a key.
pub(crate) fn add_to_failure(failure: &mut Failure) {
    let note = note(&failure.place, &failure.message, method_of_advice);
    failure.append(&note);
}

fn method_of_key(quoted: &str) -> Option<&'static str> {
    let (_, method) = KEYS.iter().find(|(key, _)| quoted == *key)?;
    Some(method)
}

fn method_of_advice(quoted: &str) -> Option<&'static str> {
    let (_, method) = ADVICE.iter().find(|(start, _)| quoted.starts_with(start))?;
    Some(method)
}

/// What to add to a message about `place`. It is empty for a file, or if no key is named.
fn note(place: &Place, message: &str, method_of: impl Fn(&str) -> Option<&'static str>) -> String {
    if place.scenario_file().is_some() {
        return String::new();
    }
    let mut pairs = Vec::new();
    for quoted in message.split('`').skip(1).step_by(2) {
        if let Some(method) = method_of(quoted) {
            let pair = format!("`{quoted}` is `{method}`");
            if !pairs.contains(&pair) {
                pairs.push(pair);
            }
        }
    }
    if pairs.is_empty() {
        return String::new();
    }
    format!(" (in Rust, {})", pairs.join(", "))
}
