//! `dryturn eval`.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use dryturn_eval::{
    Crash, Faults, Filter, Journal, Options, Plan, Planned, Recordings, Shard, Status,
};
use dryturn_model::redact;
use dryturn_report::{Commands, Inert, Invocation, Scope, SweepPoint};
use dryturn_text::counted;

use super::interrupt::interrupted;
use super::output::{note, stdout};
use super::progress::Progress;
use super::reports::{ReportArgs, Reports};
use super::spending::Spending;
use super::{Cli, Verdict, block_on, json_lines};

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
    /// Take each text in this JSON list as a --name
    #[arg(long, value_name = "FILE", value_parser = Names::read)]
    names_from: Option<Names>,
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
    /// Run every scenario again for each fault at each execution of a tool and each model request
    #[arg(long, group = "faults")]
    fault_sweep: bool,
    /// Repeat just this point of a fault sweep
    #[arg(long, group = "faults", value_name = "N")]
    fault_point: Option<usize>,
    /// Repeat just this run of an injection sweep
    #[arg(long, value_name = "TOOL:N:WORDING", conflicts_with = "record")]
    inject_at: Option<dryturn_eval::InjectionPoint>,
    /// Explore other conversations than those of the fixed seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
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
    /// Go on from the finished runs of the same command, if that was cut short or had errors
    #[arg(long)]
    resume: bool,
    /// Write the goldens that are missing or no longer match
    #[arg(long)]
    update_goldens: bool,
    #[command(flatten)]
    reports: ReportArgs,
}

/// More names than a command line may hold.
#[derive(Clone)]
struct Names(Vec<String>);

impl Names {
    fn read(path: &str) -> anyhow::Result<Self> {
        let file = BufReader::new(File::open(path)?);
        let names: Vec<String> = serde_json::from_reader(file)?;
        ensure!(!names.is_empty(), "the list is empty");
        Ok(Self(names))
    }
}

pub(super) fn run(cli: &Cli, args: &Args) -> anyhow::Result<Verdict> {
    let everything = Plan::load(&cli.suites, &args.paths)?;
    let found = everything.scenarios().len();
    let mut plan = args.plan(everything)?;
    let selected = plan.scenarios().len();
    let scope = Scope::new(plan.fingerprint(), args.shard);
    if let Some(shard) = args.shard {
        plan = plan.shard(shard);
    }
    if args.list {
        let mut out = stdout();
        for scenario in plan.scenarios() {
            if args.reports.json_lines {
                json_lines::write_line(&mut out, &json_lines::listed(scenario))?;
            } else {
                writeln!(out, "{}", Inert(scenario.name()))?;
            }
        }
        return Ok(Verdict::Passed);
    }

    args.prepare_folders()?;
    let mut invocation = args.invocation(cli);
    invocation.found = found;
    invocation.filtered_out = found - selected;
    invocation.in_other_shards = selected - plan.scenarios().len();
    let scope = scope.made_by(invocation);
    let mut reports = Reports::open(cli, &args.reports, &scope)?;
    let progress = Progress::new(plan.most_runs());
    let mut options = args.options();
    let journal = Arc::new(args.journal(&scope)?);
    options.journal = Some(journal.clone());
    options.on_run = progress.counter();
    if options.ledger.is_some() {
        block_on(options.verify())??;
    }
    let has_paid_runs = journal.has_paid_runs();
    let mut has_runs_left = false;
    let summary = block_on(plan.run(options, interrupted(), |result| {
        has_runs_left |= Journal::has_runs_left(&result);
        // A command that lacks the key has not finished what an earlier one paid to begin.
        let has_skips = result.runs.iter().any(|run| run.status == Status::Skipped);
        has_runs_left |= has_paid_runs && has_skips && !args.offline;
        progress.suspend(|| reports.scenario(&result))
    }))?;
    drop(progress);
    let verdict = reports.finish(&summary)?;
    if !has_runs_left {
        journal
            .clear()
            .context("the runs that were saved for `--resume` cannot be removed")?;
    }
    Ok(verdict)
}

impl Args {
    /// The selected scenarios as the flags change them, before they are split into shards.
    fn plan(&self, everything: Plan) -> anyhow::Result<Plan> {
        let mut filter = Filter::default();
        filter.tags.clone_from(&self.tags);
        filter.names = self.all_names();
        let mut plan = everything.select(&filter).map_err(anyhow::Error::msg)?;
        if let Some(iterations) = self.iterations {
            plan = plan.iterations(iterations);
        }
        if self.seed.is_some() {
            ensure!(
                plan.scenarios().iter().any(Planned::explores),
                "`--seed` can take no effect: no selected scenario has `explore`"
            );
        }
        if let Some(crash) = self.crash() {
            anyhow::ensure!(
                plan.scenarios().iter().any(Planned::is_scripted),
                "no selected scenario can be crashed: each is live, explored or grades transcripts"
            );
            plan = plan.crash(crash);
        }
        if let Some(faults) = self.faults() {
            ensure!(
                plan.scenarios().iter().any(Planned::can_have_faults),
                "no selected scenario can be swept with faults: each is explored, grades \
                 transcripts, has `inject` or has a single crash"
            );
            plan = plan.faults(faults);
        }
        if let Some(point) = &self.inject_at {
            let narrowed = plan.inject_at(point.clone());
            plan = narrowed
                .map_err(|why| anyhow::anyhow!("`--inject-at` can take no effect: {why}"))?;
        }
        Ok(plan)
    }

    /// This command, as reports tell of it.
    fn invocation(&self, cli: &Cli) -> Invocation {
        let arguments = self.without_ledger(&cli.arguments);
        let arguments: Vec<String> = arguments.into_iter().map(redact).collect();
        let commands = Commands::new(&cli.program);
        let mut invocation = commands.invocation(&arguments, self.ledger.is_some());
        invocation.points = self.points();
        invocation.flags = self.flags_to_repeat().into_iter().map(redact).collect();
        invocation
    }

    /// `arguments` without `--ledger` and its URL, in either spelling.
    fn without_ledger(&self, arguments: &[String]) -> Vec<String> {
        let mut kept = arguments.to_vec();
        if let Some(url) = &self.ledger {
            let joined = format!("--ledger={url}");
            kept.retain(|word| word != "--ledger" && word != url && *word != joined);
        }
        kept
    }

    /// The only runs of the sweeps that are to be made, if the flags name any.
    fn points(&self) -> Vec<SweepPoint> {
        let mut points = Vec::new();
        if !self.crash_point.is_empty() {
            points.push(SweepPoint::Crash(self.crash_point.clone()));
        }
        points.extend(self.fault_point.map(SweepPoint::Fault));
        points.extend(self.inject_at.clone().map(SweepPoint::Injection));
        points
    }

    /// The flags without which a repeat would run in another way, or spend what this did not.
    fn flags_to_repeat(&self) -> Vec<String> {
        let mut words = Vec::new();
        if let Some(iterations) = self.iterations {
            words.extend(["--iterations".to_owned(), iterations.to_string()]);
        }
        if let Some(dir) = &self.replay {
            words.extend(["--replay".to_owned(), dir.display().to_string()]);
        }
        if let Some(cap) = self.spending.max_cost {
            words.extend(["--max-cost".to_owned(), cap.to_string()]);
        }
        if self.offline {
            words.push("--offline".to_owned());
        }
        if self.strict {
            words.push("--strict".to_owned());
        }
        words
    }

    fn all_names(&self) -> Vec<String> {
        let mut names = self.names.clone();
        if let Some(Names(more)) = &self.names_from {
            names.extend_from_slice(more);
        }
        names
    }

    fn crash(&self) -> Option<Crash> {
        if self.crash_sweep {
            Some(Crash::Sweep)
        } else if self.crash_twice {
            Some(Crash::SweepTwice)
        } else if self.crash_point.is_empty() {
            None
        } else {
            Some(Crash::Points(self.crash_point.clone()))
        }
    }

    fn faults(&self) -> Option<Faults> {
        if self.fault_sweep {
            return Some(Faults::Sweep);
        }
        self.fault_point.map(Faults::Point)
    }

    /// Makes or checks the folders now, so that a bad one is found before any run is paid for.
    fn prepare_folders(&self) -> anyhow::Result<()> {
        if let Some(dir) = &self.keep {
            std::fs::create_dir_all(dir)
                .with_context(|| format!("runs cannot be kept in {}", dir.display()))?;
        }
        if let Some(dir) = &self.record {
            std::fs::create_dir_all(dir)
                .with_context(|| format!("recordings cannot be written to {}", dir.display()))?;
        }
        if let Some(dir) = &self.replay {
            ensure!(
                dir.is_dir(),
                "{} is not a folder of recordings",
                dir.display()
            );
        }
        Ok(())
    }

    fn options(&self) -> Options {
        let mut options = self.spending.options();
        options.keep = self.keep.clone();
        options.seed = self.seed;
        options.ledger = self.ledger.clone();
        options.update_goldens = self.update_goldens;
        options.offline = self.offline;
        // Without the flag, DRYTURN_STRICT decides.
        if self.strict {
            options.strict = true;
        }
        if let Some(dir) = &self.record {
            options.recordings = Some(Recordings::Record(dir.clone()));
        } else if let Some(dir) = &self.replay {
            options.recordings = Some(Recordings::Replay(dir.clone()));
        }
        options
    }

    fn journal(&self, scope: &Scope) -> anyhow::Result<Journal> {
        let path = self.journal_path(&self.way_of_running());
        // A journal is resumed only by the same plan, with replies from the same source.
        let plan = scope.plan.as_deref().unwrap_or_default();
        let source_of_replies = (self.offline, &self.record, &self.replay);
        let identity = format!("{plan} {source_of_replies:?}");
        if !self.resume {
            return Journal::fresh(path.clone(), identity)
                .with_context(|| format!("{} cannot be removed", path.display()));
        }
        // Version 1 kept one file for a selection, however it was run.
        let version_1 = self.journal_path("");
        let journal = match Journal::resume(version_1.clone(), identity.clone()) {
            Ok(journal) if version_1.is_file() => journal,
            _ => Journal::resume(path, identity)?,
        };
        note(format!(
            "resuming with {}",
            counted(journal.saved(), "finished run")
        ));
        Ok(journal)
    }

    /// The flags under which a run shows something else than it does without them.
    fn way_of_running(&self) -> String {
        let flags = [
            (self.offline, " offline"),
            (self.record.is_some(), " record"),
            (self.replay.is_some(), " replay"),
            (self.ledger.is_some(), " ledger"),
            (self.update_goldens, " update-goldens"),
        ];
        let given = flags.into_iter().filter(|(is_given, _)| *is_given);
        given.map(|(_, name)| name).collect()
    }

    /// Each selection, and each way of running it, has a journal of its own. So a shard, a rerun of
    /// one scenario or an offline run leaves the other journals alone.
    fn journal_path(&self, way_of_running: &str) -> PathBuf {
        let paths: Vec<_> = self
            .paths
            .iter()
            .map(|path| path.canonicalize().ok())
            .collect();
        let selection = format!(
            "{paths:?} {:?} {:?} {:?}{way_of_running}",
            self.tags,
            self.all_names(),
            self.shard
        );
        let digest = dryturn_eval::digest(&selection);
        Path::new(".dryturn/journals").join(format!("{}.jsonl", digest.simple()))
    }
}
