//! The command that runs one scenario again.

use dryturn_results::ScenarioResult;

/// What to type, starting with `program`, to run just this scenario.
pub(super) fn repeat_command(program: &str, result: &ScenarioResult) -> String {
    let points = failed_crash_points(result);
    let mut words = Vec::new();
    if let Some(file) = result.place.scenario_file() {
        words.push(file);
    }
    words.extend(["--name", &result.name]);
    if let Some(points) = &points {
        words.extend(["--crash-point", points]);
    }
    // Quoting fails only on a NUL, which is allowed here.
    let quoted = shlex::Quoter::new().allow_nul(true).join(words);
    format!("{program} eval {}", quoted.unwrap_or_default())
}

/// Where the first crashed run that went wrong was killed, as `--crash-point` takes it.
fn failed_crash_points(result: &ScenarioResult) -> Option<String> {
    let crash = result
        .runs
        .iter()
        .filter(|run| run.status.blocks())
        .find_map(|run| run.sweep.as_ref())?;
    let points: Vec<String> = crash.points.iter().map(usize::to_string).collect();
    Some(points.join(","))
}
