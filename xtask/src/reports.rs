//! `cargo xtask reports`: the reports and new projects, held against the programs that will read them.

use std::path::PathBuf;

use anyhow::Context;
use xshell::{Shell, cmd};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The browser's program
    #[arg(long, default_value = "/usr/bin/chromium")]
    chromium: PathBuf,
}

pub(crate) fn run(Args { chromium }: &Args) -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let root = crate::root();
    let inputs = root.join("xtask/reports");
    let dryturn = crate::debug_binary()?;
    shell.change_dir(root);
    shell.remove_path("target/reports")?;
    shell.change_dir(shell.create_dir("target/reports")?);
    cmd!(shell, "node {inputs}/pages.mjs {dryturn}").run()?;
    cmd!(shell, "xmllint --noout --pedantic junit.xml").run()?;
    cmd!(
        shell,
        "npm install --silent --prefix . playwright-core@1.64.1"
    )
    .run()?;
    cmd!(shell, "node {inputs}/browser.mjs {chromium}").run()?;

    for template in ["yaml", "python", "rust"] {
        let _inside = shell.push_dir(shell.create_dir(template)?);
        let printed = cmd!(shell, "{dryturn} init --template {template}").read()?;
        cmd!(shell, "actionlint .github/workflows/dryturn.yml").run()?;
        // `cargo xtask dependencies` runs the Rust project.
        if template != "rust" {
            let (_, next_steps) = printed
                .split_once("Next, run the gate:")
                .context("`init` printed no next steps")?;
            cmd!(shell, "sh -c {next_steps}")
                .env("PATH", crate::path_with([root.join("target/debug")])?)
                .run()?;
        }
    }
    Ok(())
}
