//! `cargo xtask bench`: dryturn and its peers on the same work, side by side in one run.

mod durable;
mod endpoints;
mod gate;
mod imports;
mod inbox;
mod matching;
mod reports;
mod rig;
mod runs;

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
    ("durable", durable::run),
    ("endpoints", endpoints::run),
    ("inbox", inbox::run),
    ("matching", matching::run),
    ("imports", imports::run),
    ("runs", runs::run),
    ("reports", reports::run),
];

pub(crate) fn run(args: &Args) -> anyhow::Result<()> {
    let names = GROUPS.iter().map(|(name, _)| *name);
    if let Some(unknown) = args
        .groups
        .iter()
        .find(|group| !names.clone().any(|name| name == *group))
    {
        anyhow::bail!(dryturn::text::no_such("group", unknown, names));
    }
    let rig = Rig::new(args)?;
    if let Some((_, group)) = GROUPS
        .iter()
        .find(|(name, _)| args.rows_of.as_deref() == Some(name))
    {
        return group(&rig);
    }
    rig.build()?;
    println!("| Work | dryturn | Peer | Ratio |\n|---|---|---|---|");
    let mut wanted = names
        .filter(|name| args.groups.is_empty() || args.groups.iter().any(|group| group == name));
    wanted.try_for_each(|group| rig.run_optimised(group))
}
