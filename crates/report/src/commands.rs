//! The commands that a report offers its reader.

use dryturn_results::{RunResult, ScenarioResult, Status};

use crate::failures::leading_run;
use crate::{Invocation, Scope, SweepPoint};

/// Stands for `--ledger URL`, since the URL may hold a password. A shell fills it in.
const LEDGER: &str = r#"--ledger "$DRYTURN_LEDGER""#;

/// Words the commands that repeat a scenario and promote a run. The default begins them with
/// `dryturn`.
#[derive(Clone, Debug)]
pub struct Commands {
    program: String,
    /// The flags that a repeat must be given again.
    flags: Vec<String>,
    has_ledger: bool,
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
            flags: Vec::new(),
            has_ledger: false,
        }
    }

    /// Has a repeat run as the commands of `scope` did, as far as those agree.
    #[must_use]
    pub fn repeating(mut self, scope: &Scope) -> Self {
        let Some((first, others)) = scope.invocations.split_first() else {
            return self;
        };
        if others.iter().all(|other| other.flags == first.flags) {
            self.flags.clone_from(&first.flags);
        }
        self.has_ledger = scope.invocations.iter().all(|it| it.has_ledger);
        self
    }

    /// The command with these `arguments`, which begins now. They must not hold `--ledger`.
    pub fn invocation(&self, arguments: &[String], has_ledger: bool) -> Invocation {
        let mut invocation = Invocation::new(self.with_ledger(arguments, has_ledger));
        invocation.has_ledger = has_ledger;
        invocation
    }

    /// What to type to run just this scenario or, if a run of a sweep decided it, just that run.
    pub(crate) fn repeat(&self, result: &ScenarioResult) -> String {
        // The cost cap stopped an undecided run, and it is the whole sweep that is left to finish.
        let has_failed = |run: &&RunResult| matches!(run.status, Status::Failed | Status::Errored);
        let point = leading_run(result).filter(has_failed).and_then(point_of);
        self.repeat_at(result, point)
    }

    /// What to type to repeat `run`, if it is one of a sweep's.
    pub(crate) fn repeat_run(&self, result: &ScenarioResult, run: &RunResult) -> Option<String> {
        Some(self.repeat_at(result, Some(point_of(run)?)))
    }

    fn repeat_at(&self, result: &ScenarioResult, point: Option<SweepPoint>) -> String {
        let mut words = vec!["eval".to_owned()];
        if let Some(file) = result.place.scenario_file() {
            words.push(file.to_owned());
        }
        words.extend(["--name".to_owned(), result.name.clone()]);
        if let Some(exploration) = &result.exploration {
            words.extend(["--seed".to_owned(), exploration.seed.to_string()]);
        } else if let Some(point) = point {
            words.extend(point.words());
        } else if result.runs.iter().any(|run| run.fault.is_some()) {
            // The sweep may have come from this flag, and without it the repeat would pass unswept.
            words.push("--fault-sweep".to_owned());
        }
        words.extend_from_slice(&self.flags);
        self.with_ledger(&words, self.has_ledger)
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
        Some(self.with_words(&["promote".to_owned(), folder.to_string_lossy().into_owned()]))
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

    fn with_ledger(&self, words: &[String], has_ledger: bool) -> String {
        if !has_ledger {
            return self.with_words(words);
        }
        // After `--`, a flag would be taken for a path.
        let flags_end = words.iter().position(|word| word == "--");
        let (before, after) = words.split_at(flags_end.unwrap_or(words.len()));
        let mut command = format!("{} {LEDGER}", self.with_words(before));
        if !after.is_empty() {
            command += &format!(" {}", quoted(after));
        }
        command
    }

    fn with_words(&self, words: &[String]) -> String {
        format!("{} {}", self.program, quoted(words))
    }
}

fn quoted(words: &[String]) -> String {
    // Quoting fails only on a NUL, which is allowed here.
    let quoter = shlex::Quoter::new().allow_nul(true);
    let words = words.iter().map(String::as_str);
    quoter.join(words).unwrap_or_default()
}

/// Which run of a sweep this is, if it is one.
fn point_of(run: &RunResult) -> Option<SweepPoint> {
    if let Some(planted) = &run.planted {
        return Some(SweepPoint::Injection(planted.point.clone()));
    }
    let points = &run.sweep.as_ref()?.points;
    match run.fault {
        Some(_) => points.first().copied().map(SweepPoint::Fault),
        None => Some(SweepPoint::Crash(points.clone())),
    }
}
