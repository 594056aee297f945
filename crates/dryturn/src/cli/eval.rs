//! `dryturn eval`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use dryturn_eval::{Crash, Filter, Journal, Options, Plan, Recordings, Shard};
use dryturn_report::{Inert, Scope};

use super::output::stdout;
use super::progress::Progress;
use super::reports::{ReportArgs, Reports};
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
    /// Run only part I of N; `dryturn report` puts the parts together
    #[arg(long, value_name = "I/N", value_parser = |text: &str| Shard::try_from(text.to_owned()))]
    shard: Option<Shard>,
    /// Print the selected scenarios' names, and run nothing
    #[arg(long)]
    list: bool,
    /// Give every scenario this many runs: a number, quick (5) or release (20)
    #[arg(long, value_name = "N", value_parser = dryturn_runner::parse_runs)]
    iterations: Option<u32>,
    /// Kill every scripted scenario at each point at which it could die, and recover it
    #[arg(long, group = "crash")]
    crash_sweep: bool,
    /// Like --crash-sweep, and crash again during each recovery
    #[arg(long, group = "crash")]
    crash_twice: bool,
    /// Repeat just this point of a sweep
    #[arg(long, group = "crash", value_name = "N[,N]", value_delimiter = ',')]
    crash_point: Vec<usize>,
    /// Run on this Postgres server, each run in a schema of its own
    #[arg(
        long,
        value_name = "URL",
        env = "DRYTURN_LEDGER",
        hide_env_values = true
    )]
    ledger: Option<String>,
    /// Write what real models and judges say to DIR
    #[arg(long, value_name = "DIR", conflicts_with = "offline")]
    record: Option<PathBuf>,
    /// Take what they say from DIR, with no key and no request
    #[arg(long, value_name = "DIR", conflicts_with = "record")]
    replay: Option<PathBuf>,
    /// Make a skip a failure, as DRYTURN_STRICT=1 does
    #[arg(long)]
    strict: bool,
    /// Skip all that needs a real model, even where there is a key
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    spending: Spending,
    /// Keep every run's ledger and files in a folder under DIR
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Go on from the finished runs of the same command
    #[arg(long)]
    resume: bool,
    /// Write the goldens that are missing or no longer match
    #[arg(long)]
    update_goldens: bool,
    #[command(flatten)]
    reports: ReportArgs,
}

/// The flags of every command that may call a model.
#[derive(clap::Args)]
pub(super) struct Spending {
    /// How many runs may go on at once [default: the number of cores, and at least 4]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Ask no model anything more once this many US dollars are spent
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    max_cost: Option<f64>,
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|cap: &f64| cap.is_finite() && *cap >= 0.0)
        .ok_or("expected a number of US dollars, such as 2.50")
}

impl Spending {
    pub(super) fn options(&self) -> Options {
        let defaults = Options::default();
        Options {
            concurrency: self.concurrency.unwrap_or(defaults.concurrency),
            max_cost: self.max_cost,
            ..defaults
        }
    }
}

pub(super) fn run(cli: &Cli, args: &Args) -> anyhow::Result<Verdict> {
    let filter = Filter {
        tags: args.tags.clone(),
        names: args.names.clone(),
    };
    let plan = Plan::load(&cli.suites, &args.paths)?
        .select(&filter)
        .map_err(anyhow::Error::msg)?;
    let plan = args.iterations.into_iter().fold(plan, Plan::iterations);
    let crashes = [
        (args.crash_sweep, Crash::Sweep),
        (args.crash_twice, Crash::SweepTwice),
        (
            !args.crash_point.is_empty(),
            Crash::Points(args.crash_point.clone()),
        ),
    ];
    let plan = crashes
        .into_iter()
        .filter(|(asked, _)| *asked)
        .fold(plan, |plan, (_, crash)| plan.crash(crash));
    let scope = Scope {
        plan: Some(plan.fingerprint()),
        shard: args.shard,
    };
    let plan = args.shard.into_iter().fold(plan, Plan::shard);
    if args.list {
        let mut out = stdout();
        plan.scenarios()
            .iter()
            .try_for_each(|scenario| writeln!(out, "{}", Inert(scenario.name())))?;
        return Ok(Verdict::Green);
    }
    if let Some(dir) = &args.keep {
        std::fs::create_dir_all(dir)
            .with_context(|| format!("runs cannot be kept in {}", dir.display()))?;
    }
    if let Some(dir) = &args.record {
        std::fs::create_dir_all(dir)
            .with_context(|| format!("recordings cannot be written to {}", dir.display()))?;
    }
    if let Some(dir) = &args.replay {
        anyhow::ensure!(
            dir.is_dir(),
            "{} is not a folder of recordings",
            dir.display()
        );
    }
    let mut reports = Reports::open(cli, &args.reports, &scope)?;
    let (progress, usual) = (Progress::new(plan.most_runs()), args.spending.options());
    let options = Options {
        journal: Some(Arc::new(args.journal(&scope)?)),
        on_run: progress.counter(),
        keep: args.keep.clone(),
        ledger: args.ledger.clone(),
        recordings: args
            .record
            .clone()
            .map(Recordings::Record)
            .or(args.replay.clone().map(Recordings::Replay)),
        update_goldens: args.update_goldens,
        offline: args.offline,
        strict: args.strict || usual.strict,
        ..usual
    };
    if options.ledger.is_some() {
        block_on(options.verify())??;
    }
    let summary = block_on(plan.run(options, interrupted(), |result| {
        progress.suspend(|| reports.scenario(&result))
    }))?;
    drop(progress);
    reports.finish(&summary)
}

impl Args {
    /// Each selection has a journal of its own, so that shards and reruns of one scenario leave the others' alone.
    fn journal(&self, scope: &Scope) -> anyhow::Result<Journal> {
        let paths: Vec<_> = self
            .paths
            .iter()
            .map(|path| path.canonicalize().ok())
            .collect();
        let selection = dryturn_eval::digest(&format!(
            "{paths:?} {:?} {:?} {:?}",
            self.tags, self.names, self.shard
        ));
        let path = Path::new(".dryturn/journals").join(format!("{}.jsonl", selection.simple()));
        let plan = format!(
            "{} {:?}",
            scope.plan.as_deref().unwrap_or_default(),
            (self.offline, &self.record, &self.replay)
        );
        if !self.resume {
            return Journal::fresh(path.clone(), plan)
                .with_context(|| format!("{} cannot be removed", path.display()));
        }
        let journal = Journal::resume(path, plan)?;
        anstream::eprintln!(
            "resuming with {}",
            dryturn_text::counted(journal.saved(), "finished run")
        );
        Ok(journal)
    }
}

/// Ctrl-C, or the SIGTERM with which CI cancels a job.
pub(super) async fn interrupted() {
    #[cfg(unix)]
    let terminated = async {
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
            .ok()?
            .recv()
            .await
    };
    #[cfg(not(unix))]
    let terminated = async { None };
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminated => {}
        else => std::future::pending().await,
    }
}
