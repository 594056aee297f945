//! `dryturn eval`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Context;
use dryturn_eval::{Filter, Options, Plan, ScenarioResult};
use dryturn_report::{Inert, Terminal};

use super::output::stdout;
use super::reports::{Reports, Request};
use super::{Cli, Verdict, block_on};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Scenario files, or folders of `*.eval.yaml` [default: `eval_dir`, else `evals`]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only scenarios with this tag (repeatable)
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Run only the scenario of this name, or else those whose name contains it (repeatable)
    #[arg(long = "name", value_name = "NAME", allow_hyphen_values = true)]
    names: Vec<String>,
    /// Print the selected scenarios' names, and run nothing
    #[arg(long)]
    list: bool,
    /// How many runs may go on at once [default: the number of cores, and at least 4]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Keep every run's ledger and files in a folder under DIR
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Write the goldens that are missing or no longer match
    #[arg(long)]
    update_goldens: bool,
    /// Also write a report; KIND is `json` (repeatable)
    #[arg(long = "report", value_name = "KIND=FILE")]
    reports: Vec<Request>,
}

pub(super) fn run(cli: &Cli, args: Args) -> anyhow::Result<Verdict> {
    let plan = Plan::load(&cli.suites, &args.paths)?;
    let plan =
        plan.select(&Filter { tags: args.tags, names: args.names }).map_err(anyhow::Error::msg)?;
    if args.list {
        let mut out = stdout();
        plan.scenarios().try_for_each(|scenario| writeln!(out, "{}", Inert(scenario.name())))?;
        return Ok(Verdict::Green);
    }
    if let Some(dir) = &args.keep {
        std::fs::create_dir_all(dir)
            .with_context(|| format!("runs cannot be kept in {}", dir.display()))?;
    }
    let defaults = Options::default();
    let options = Options {
        concurrency: args.concurrency.unwrap_or(defaults.concurrency),
        keep: args.keep,
        update_goldens: args.update_goldens,
    };

    let program = cli.program.clone();
    let mut reports = Reports::open(
        Terminal::new(stdout(), move |result| repeat(&program, result)),
        &args.reports,
    )?;
    let summary = block_on(plan.run(options, interrupted(), |result| reports.scenario(&result)))?;
    reports.finish(&summary)?;
    Ok(if summary.blocks() { Verdict::Red } else { Verdict::Green })
}

/// The command that runs just this scenario again.
fn repeat(program: &str, result: &ScenarioResult) -> String {
    let file = Some(&*result.place.file).filter(|file| !file.ends_with(".rs"));
    let words = file.into_iter().chain(["--name", &result.name]);
    format!(
        "{program} eval {}",
        shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
    )
}

/// Ctrl-C, or the SIGTERM with which CI cancels a job.
async fn interrupted() {
    #[cfg(unix)]
    let terminated = async {
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()).ok()?.recv().await
    };
    #[cfg(not(unix))]
    let terminated = async { None };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminated => {}
        else => std::future::pending().await,
    }
}
