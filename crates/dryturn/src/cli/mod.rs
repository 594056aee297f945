//! The command line. Only this module words errors and chooses exit codes.

mod calibrate;
mod eval;
mod excerpt;
mod init;
mod interrupt;
mod json_lines;
mod output;
mod progress;
mod redacting;
mod reports;
mod show;
mod spending;
mod stored;
mod trajectory;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use dryturn_eval::{LoadErrors, Suite};
use dryturn_report::Inert;

use crate::block_on;

const SHOWN_ERRORS: usize = 100;
/// The exit code of a command that could not start.
const COULD_NOT_START: u8 = 2;

/// Tells you whether your tool-calling LLM agent is safe to ship.
///
/// Exit codes: 0 nothing failed; 1 something failed, errored or stayed undecided; 2 could not start.
#[derive(Parser)]
#[command(name = "dryturn", version)]
enum Verb {
    /// Write a refund desk that passes, with its CI job
    Init(init::Args),
    /// Run scenarios
    Eval(eval::Args),
    /// Print a kept run's durable rows as a timeline
    Show(show::Args),
    /// Print any supported transcript as a trajectory in JSON
    Trajectory(trajectory::PrintArgs),
    /// Match a transcript against a transcript, a golden, or a JSON or YAML list of calls
    Match(trajectory::MatchArgs),
    /// Say whether NEW is better, worse or not distinguishable; exit 1 if worse
    Compare(stored::CompareArgs),
    /// Merge shards, and render reports again
    Report(stored::MergeArgs),
    /// Print a scripted scenario that repeats a kept run without a key
    Promote {
        /// A kept run's folder
        #[arg(value_name = "RUN_DIR")]
        dir: std::path::PathBuf,
    },
    /// Measure a judge against labelled answers: agreement, kappa, false-pass rate
    Calibrate(calibrate::Args),
    /// Print the JSON Schema of scenario files
    Schema {
        /// Print that of dryturn.yaml
        #[arg(long)]
        config: bool,
    },
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// The `dryturn` command, with your own agents in it.
///
/// ```
/// use std::process::ExitCode;
///
/// use dryturn::prelude::*;
///
/// let greets = scenario("it greets").input("Hi.").text("Hello.").expect(contains("Hello"));
/// let cli = Cli::new("cargo xtask").suite(Suite::new(Agent::new()).scenarios([greets]));
///
/// // A real `main` ends in `cli.main()`, which takes the process's arguments.
/// assert_eq!(cli.run(["eval", "--offline"]), ExitCode::SUCCESS);
/// ```
#[must_use]
pub struct Cli {
    program: String,
    suites: Vec<Suite>,
    /// The arguments that it was run with, for reports.
    arguments: Vec<String>,
}

/// Whether a command that started found all to be well.
enum Verdict {
    Passed,
    Failed,
}

impl Cli {
    /// A command that people start by typing `program`, such as `cargo xtask`.
    pub fn new(program: impl Into<String>) -> Self {
        Self {
            program: program.into(),
            suites: Vec::new(),
            arguments: Vec::new(),
        }
    }

    /// Adds a suite.
    pub fn suite(mut self, suite: Suite) -> Self {
        self.suites.push(suite);
        self
    }

    /// Runs with the process's own arguments.
    pub fn main(self) -> ExitCode {
        self.run(std::env::args_os().skip(1))
    }

    /// Runs with these arguments, such as `["eval", "--tag", "refunds"]`. It starts its own runtime.
    pub fn run(mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        let command = Verb::command().bin_name(&self.program).no_binary_name(true);
        let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
        let as_text = |argument: &OsString| argument.to_string_lossy().into_owned();
        self.arguments = arguments.iter().map(as_text).collect();
        let parsed = command.try_get_matches_from(arguments);
        let verb = match parsed.and_then(|matches| Verb::from_arg_matches(&matches)) {
            Ok(verb) => verb,
            Err(usage) => {
                let printed = usage.print();
                let is_lost = printed.is_err_and(|cause| cause.kind() != ErrorKind::BrokenPipe);
                // clap also ends `--help` and `--version` this way, on standard output.
                return if usage.use_stderr() || is_lost {
                    ExitCode::from(COULD_NOT_START)
                } else {
                    ExitCode::SUCCESS
                };
            }
        };
        if self.suites.is_empty() {
            self.suites.push(Suite::default());
        }
        match self.perform(verb) {
            Ok(Verdict::Passed) => ExitCode::SUCCESS,
            Ok(Verdict::Failed) => ExitCode::FAILURE,
            Err(error) => {
                print_error(&error);
                ExitCode::from(COULD_NOT_START)
            }
        }
    }

    fn perform(&self, verb: Verb) -> anyhow::Result<Verdict> {
        match verb {
            Verb::Eval(args) => eval::run(self, &args),
            Verb::Compare(args) => stored::compare(&args),
            Verb::Report(args) => stored::merge(self, &args),
            Verb::Calibrate(args) => calibrate::run(self, &args),
            Verb::Trajectory(args) => trajectory::print(&args),
            Verb::Match(args) => trajectory::compare(&args),
            Verb::Init(args) => init::run(&args),
            Verb::Promote { dir } => print(dryturn_eval::promote(&dir)?),
            Verb::Schema { config } => {
                let schema = if config {
                    dryturn_eval::config_schema()
                } else {
                    dryturn_eval::scenario_schema()
                };
                print(format!("{schema:#}\n"))
            }
            Verb::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Verb::command(), "dryturn", &mut script);
                print(script)
            }
            Verb::Show(args) => block_on(show::run(args))?,
        }
    }
}

fn print(text: impl AsRef<[u8]>) -> anyhow::Result<Verdict> {
    let mut out = output::stdout();
    out.write_all(text.as_ref())?;
    out.flush()?;
    Ok(Verdict::Passed)
}

fn print_error(error: &anyhow::Error) {
    let Some(LoadErrors(errors)) = error.downcast_ref() else {
        print_error_message(&format!("{error:#}"));
        return;
    };
    let mut excerpts = excerpt::Excerpts::default();
    for error in errors.iter().take(SHOWN_ERRORS) {
        excerpts.keep_keys_secret(&error.place);
        print_error_message(&error.to_string());
        if let Some(excerpt) = excerpts.at(&error.place) {
            output::note(excerpt);
        }
    }
    if errors.len() > SHOWN_ERRORS {
        print_error_message(&format!("and {} more", errors.len() - SHOWN_ERRORS));
    }
}

fn print_error_message(message: &str) {
    let style = clap::builder::styling::AnsiColor::Red.on_default().bold();
    let lines: Vec<_> = dryturn_model::redact(message.to_owned())
        .lines()
        .map(|line| Inert(line).to_string())
        .collect();
    output::note(format!(
        "{style}error{style:#}: {}",
        lines.join("\n       ")
    ));
}
