//! `cargo xtask bench`: dryturn and its peers on the same work, side by side in one run.

mod checks;
mod durable;
mod endpoints;
mod explore;
mod figure;
mod gate;
mod imports;
mod inbox;
mod long_logs;
mod matching;
mod mcp;
mod python;
mod reports;
mod rig;
mod runs;
mod rust;

use std::path::PathBuf;

use rig::Rig;
pub(crate) use rig::{ProcessArgs, time_process};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Run only these groups
    groups: Vec<String>,
    /// The folder of peer scripts and their lock files
    #[arg(long, default_value = "../shared/peers")]
    peers: PathBuf,
    /// First install each peer in a virtual environment under target/peers
    #[arg(long)]
    install_peers: bool,
    /// Print just this group's rows, from this process
    #[arg(long, hide = true)]
    rows_of: Option<String>,
}

type Group = fn(&Rig) -> anyhow::Result<()>;

const GROUPS: &[(&str, Group)] = &[
    ("gate", gate::run),
    ("explore", explore::run),
    ("durable", durable::run),
    ("endpoints", endpoints::run),
    ("python", python::run),
    ("rust", rust::run),
    ("inbox", inbox::run),
    ("matching", matching::run),
    ("checks", checks::run),
    ("imports", imports::run),
    ("runs", runs::run),
    ("reports", reports::run),
];

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let names: Vec<&str> = GROUPS.iter().map(|(name, _)| *name).collect();
    for group in &args.groups {
        if !names.contains(&group.as_str()) {
            anyhow::bail!(dryturn::text::no_such("group", group, names.into_iter()));
        }
    }
    let rig = Rig::new(args)?;
    for (name, run_group) in GROUPS {
        if args.rows_of.as_deref() == Some(name) {
            return run_group(&rig);
        }
    }
    rig.build()?;
    println!("| Work | dryturn | Peer | Ratio |\n|---|---|---|---|");
    for name in names {
        if args.groups.is_empty() || args.groups.iter().any(|group| group == name) {
            rig.run_optimised(name)?;
        }
    }
    Ok(())
}
