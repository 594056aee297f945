//! The commands that a report offers its reader.

use dryturn_results::{RunResult, ScenarioResult, Status};

use crate::failures::causes_in_order;

/// Words the commands that repeat a scenario and promote a run. The default begins them with
/// `dryturn`.
#[derive(Clone, Debug)]
pub struct Commands {
    program: String,
}

impl Default for Commands {
    fn default() -> Self {
        Self::new("dryturn")
    }
}

impl Commands {
    /// `program` is what people type to start a command, such as `cargo xtask`.
    pub fn new(program: impl Into<String>) -> Self {
        Self {
            program: program.into(),
        }
    }

    /// What to type to run just this scenario.
    pub(crate) fn repeat(&self, result: &ScenarioResult) -> String {
        let points = failed_points(result);
        let seed = result.exploration.as_ref().map(|it| it.seed.to_string());
        let injection = failed_injection(result);
        let mut words = vec!["eval"];
        if let Some(file) = result.place.scenario_file() {
            words.push(file);
        }
        words.extend(["--name", &result.name]);
        if let Some(seed) = &seed {
            words.extend(["--seed", seed]);
        } else if let Some((flag, points)) = &points {
            words.extend([flag, points.as_str()]);
        } else if let Some(point) = &injection {
            words.extend(["--inject-at", point]);
        }
        self.with_words(words)
    }

    /// What to type to make a script of the run that an exploration found, if that can be done.
    pub(crate) fn promote(&self, result: &ScenarioResult) -> Option<String> {
        result.place.scenario_file()?;
        let was_found = |run: &&RunResult| run.explored.is_some() && run.status == Status::Failed;
        let found = result.runs.iter().find(was_found)?;
        if !found.explored.as_ref()?.varying.is_empty() {
            return None;
        }
        let folder = found.kept.as_ref()?;
        Some(self.with_words(vec!["promote", &folder.to_string_lossy()]))
    }

    /// The commands for a scenario that blocks a deploy, each with its label.
    pub(crate) fn offered(&self, result: &ScenarioResult) -> Vec<(&'static str, String)> {
        let mut commands = Vec::new();
        if result.status.blocks() {
            commands.push(("repeat", self.repeat(result)));
        }
        if let Some(promote) = self.promote(result) {
            commands.push(("promote", promote));
        }
        commands
    }

    fn with_words(&self, words: Vec<&str>) -> String {
        // Quoting fails only on a NUL, which is allowed here.
        let quoted = shlex::Quoter::new().allow_nul(true).join(words);
        format!("{} {}", self.program, quoted.unwrap_or_default())
    }
}

/// The flag that repeats the first run of a sweep that went wrong, and its value.
fn failed_points(result: &ScenarioResult) -> Option<(&'static str, String)> {
    let mut failed = result.runs.iter().filter(|run| run.status.blocks());
    let run = failed.find(|run| run.sweep.is_some())?;
    let flag = match run.fault {
        Some(_) => "--fault-point",
        None => "--crash-point",
    };
    let points: Vec<String> = run
        .sweep
        .as_ref()?
        .points
        .iter()
        .map(usize::to_string)
        .collect();
    Some((flag, points.join(",")))
}

/// What was planted in the run that is shown first, as `--inject-at` takes it.
fn failed_injection(result: &ScenarioResult) -> Option<String> {
    let causes = causes_in_order(result);
    let run = causes.first()?.first()?;
    // The cost cap stopped such a run, and it is the whole sweep that is left to finish.
    if run.status == Status::Undecided {
        return None;
    }
    Some(run.planted.as_ref()?.point.to_string())
}
