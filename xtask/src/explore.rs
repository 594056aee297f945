//! `cargo xtask explore`: how often exploration finds the holes that are planted in `xtask/worlds`.
//!
//! A world is a `.yaml` file of two scenarios. The one with the hole has `metadata: {shortest: N}`,
//! the fewest calls that show it. The other is its mended twin. The worlds in `unseen` were
//! written once the generator was finished, so each folder gets a table of its own.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

/// Under one seed in this many, a hole may be missed or stay over a call longer than its shortest form.
const SEEDS_FOR_A_MISS: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder of worlds [default: xtask/worlds]
    folder: Option<PathBuf>,
    /// Try each world under the seeds from 1 to this
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    seeds: u16,
    /// Try this build of dryturn, in place of a new debug build
    #[arg(long)]
    program: Option<PathBuf>,
}

/// What came of one world under all the seeds.
#[derive(Default)]
struct Tally {
    seeds: usize,
    shortest: usize,
    /// For each seed that found the hole: the conversations that it took.
    runs: Vec<u64>,
    well_shrunk: usize,
    twin_passed: usize,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let root = crate::root();
    let program = match &args.program {
        Some(program) => std::path::absolute(program)?,
        None => crate::debug_binary()?,
    };
    let top = args.folder.clone().unwrap_or(root.join("xtask/worlds"));
    let top = std::path::absolute(top)?;
    let mut folders = vec![top.clone()];
    folders.extend(shell.read_dir(&top)?.into_iter().filter(|it| it.is_dir()));
    // The runs that fail are kept under the current folder.
    let scratch = shell.create_temp_dir()?;
    shell.change_dir(scratch.path());

    let mut fell_short = Vec::new();
    for folder in folders {
        let mut files = shell.read_dir(&folder)?;
        files.retain(|file| file.extension().is_some_and(|kind| kind == "yaml"));
        ensure!(!files.is_empty(), "{} has no worlds", folder.display());
        println!(
            "\n| {} | Shortest | Found | Within a call | Runs to find: median, most | Twin passed |\n\
             |---|---|---|---|---|---|",
            name_of(&folder)
        );
        for file in files {
            let tally = try_world(&shell, &program, &file, args.seeds)
                .with_context(|| format!("in {}", file.display()))?;
            tally.print(&name_of(&file));
            if !tally.is_enough() {
                fell_short.push(name_of(&file));
            }
        }
    }
    ensure!(
        fell_short.is_empty(),
        "exploration fell short on {}",
        fell_short.join(", ")
    );
    Ok(())
}

fn name_of(path: &Path) -> String {
    let name = path.file_stem().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

fn try_world(shell: &Shell, program: &Path, file: &Path, seeds: u16) -> anyhow::Result<Tally> {
    let mut tally = Tally::default();
    for seed in 1..=seeds {
        let seed = seed.to_string();
        let eval = cmd!(shell, "{program} eval {file} --seed {seed} --report json=-");
        let output = eval.quiet().ignore_status().output()?;
        let printed = String::from_utf8_lossy(&output.stderr);
        let report: Value = serde_json::from_slice(&output.stdout)
            .with_context(|| format!("there is no report:\n{printed}"))?;
        let Some([hole, twin]) = report["scenarios"].as_array().map(Vec::as_slice) else {
            bail!("a world has two scenarios: the hole, then its twin");
        };
        tally.add(hole, twin)?;
        if twin["status"] != "passed" {
            eprintln!("With seed {seed}:\n{printed}");
        }
    }
    tally.runs.sort_unstable();
    Ok(tally)
}

impl Tally {
    /// Adds the two scenarios of one seed's report.
    fn add(&mut self, hole: &Value, twin: &Value) -> anyhow::Result<()> {
        let shortest = hole["metadata"]["shortest"].as_u64();
        self.shortest = shortest.context("the hole has no `shortest` in its metadata")? as usize;
        self.seeds += 1;
        if twin["status"] == "passed" && twin["exploration"].is_object() {
            self.twin_passed += 1;
        }
        if hole["status"] != "failed" {
            return Ok(());
        }
        let runs = hole["exploration"]["runs"].as_u64();
        self.runs.push(runs.context("the hole was not explored")?);
        let calls = hole["runs"][0]["trajectory"]["calls"].as_array();
        let calls = calls.context("the failing run has no calls")?.len();
        ensure!(
            calls >= self.shortest,
            "`shortest` is {}, but the check broke after {calls}",
            self.shortest
        );
        if calls <= self.shortest + 1 {
            self.well_shrunk += 1;
        }
        Ok(())
    }

    fn is_enough(&self) -> bool {
        let is_found = self.seeds - self.runs.len() <= self.seeds / SEEDS_FOR_A_MISS;
        // A short run may happen to have the one seed whose conversation stays long.
        let is_shrunk = self.seeds - self.well_shrunk <= self.seeds.div_ceil(SEEDS_FOR_A_MISS);
        is_found && is_shrunk && self.twin_passed == self.seeds
    }

    fn print(&self, name: &str) {
        let runs = match self.runs.last() {
            Some(most) => format!("{}, {most}", self.runs[self.runs.len() / 2]),
            None => String::new(),
        };
        println!(
            "| {name} | {} | {} of {} | {} | {runs} | {} |",
            self.shortest,
            self.runs.len(),
            self.seeds,
            self.well_shrunk,
            self.twin_passed
        );
    }
}
