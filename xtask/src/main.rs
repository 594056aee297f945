//! The workspace's own commands: `cargo xtask VERB`.

mod bench;
#[cfg(unix)]
mod chaos;
mod dependencies;
mod explore;
mod fuzz;
mod layers;
mod manual;
mod outside;
mod package;
#[cfg(unix)]
mod postgres;
mod reports;
mod rig;
mod smoke;
mod transcripts;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use xshell::{Shell, cmd};

#[derive(Parser)]
#[command(
    bin_name = "cargo xtask",
    after_help = "Any dryturn command, such as `eval` or `show`, runs with this workspace's agents."
)]
enum Task {
    /// Check the crates against docs/architecture.md, their front pages for examples, and eval and bridge for import circles
    Layers,
    /// Count the small crates' dependencies, and run the Rust template beside sqlx and diesel
    Dependencies,
    /// Follow the tutorial and the other pages of docs, and compare the output that they show
    Manual,
    /// Time the release build, beside its peers where they are installed
    Bench(bench::Args),
    #[command(hide = true)]
    BenchProcess(bench::ProcessArgs),
    /// Run a tool call and a judged check through all three clients, on a local llama.cpp server
    Smoke(smoke::Args),
    /// Install the packages of the agents in examples/outside, lint them, and run their scenarios
    Outside,
    /// Lint the rig agent in examples/rig-agent, count its glue, and run its crash sweeps
    Rig,
    /// Try the HTML report in Chromium, JUnit in xmllint, and each project that `init` writes
    Reports(reports::Args),
    /// Install what is committed from git, as a wheel and from its packaged crates, and run each
    Package,
    /// Explore worlds with planted holes under many seeds, and count the holes that are found
    Explore(explore::Args),
    /// Feed damaged inputs to every parser
    Fuzz(fuzz::Args),
    /// Kill real workers, and check that no effect is repeated or lost
    #[cfg(unix)]
    Chaos(chaos::Args),
    #[cfg(unix)]
    #[command(hide = true)]
    ChaosWorker(chaos::WorkerArgs),
    /// Run the ledger's tests, and those that need a server, on a throwaway PostgreSQL
    #[cfg(unix)]
    Postgres,
    #[command(external_subcommand)]
    Dryturn(Vec<OsString>),
}

/// This process's `PATH`, with `first` before it.
fn path_with(first: impl IntoIterator<Item = PathBuf>) -> anyhow::Result<OsString> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = first.into_iter().chain(std::env::split_paths(&path));
    Ok(std::env::join_paths(folders)?)
}

fn main() -> anyhow::Result<ExitCode> {
    match Task::parse() {
        Task::Dryturn(arguments) => {
            return Ok(dryturn::Cli::new("cargo xtask")
                .suite(refund_desk::suite())
                .suite(deployment_agent::suite())
                .run(arguments));
        }
        Task::Smoke(args) => smoke::run(&args)?,
        #[cfg(unix)]
        Task::Chaos(args) => chaos::run(&args)?,
        #[cfg(unix)]
        Task::ChaosWorker(args) => chaos::work(&args)?,
        #[cfg(unix)]
        Task::Postgres => postgres::run()?,
        Task::Outside => outside::run()?,
        Task::Manual => manual::run()?,
        Task::Rig => rig::run()?,
        Task::Reports(args) => reports::run(&args)?,
        Task::Package => package::run()?,
        Task::Explore(args) => explore::run(&args)?,
        Task::Fuzz(args) => fuzz::run(&args)?,
        Task::Dependencies => dependencies::run()?,
        Task::Layers => layers::check()?,
        Task::BenchProcess(args) => bench::time_process(&args)?,
        Task::Bench(args) => bench::run(&args)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Builds the debug binary, and gives its path.
fn debug_binary() -> anyhow::Result<PathBuf> {
    let shell = Shell::new()?;
    shell.change_dir(root());
    // With xtask among the packages, the dependencies keep the features that they were just built with.
    cmd!(
        shell,
        "cargo build --quiet --package dryturn --package xtask --bin dryturn"
    )
    .run()?;
    Ok(root().join("target/debug/dryturn"))
}

fn root() -> &'static Path {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    here.parent().unwrap_or(here)
}
