//! `cargo xtask outside`: the agents in `examples/outside`, on their genuine packages.

use anyhow::ensure;
use xshell::{Shell, cmd};

pub(crate) fn run() -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let home = crate::root().join("target/outside");
    shell.change_dir(crate::root().join("examples/outside"));
    cmd!(shell, "python3 -m venv {home}").run()?;
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = vec![home.join("bin")];
    folders.extend(std::env::split_paths(&path));
    shell.set_var("PATH", std::env::join_paths(folders)?);
    cmd!(
        shell,
        "python -m pip install --quiet --requirement requirements.txt"
    )
    .run()?;
    cmd!(shell, "npm install --silent --no-package-lock").run()?;

    let root = crate::root();
    cmd!(shell, "ruff check --no-cache {root}").run()?;
    cmd!(
        shell,
        "ruff format --check --no-cache --exclude *.md {root}"
    )
    .run()?;
    cmd!(
        shell,
        "mypy --strict --cache-dir {home}/mypy . {root}/crates/dryturn/templates/python"
    )
    .run()?;
    cmd!(
        shell,
        "npx tsc --noEmit --strict --module nodenext --types node anthropic_agent.ts"
    )
    .run()?;

    cmd!(
        shell,
        "cargo run --quiet --bin dryturn -- eval agents.eval.yaml"
    )
    .run()?;
    // A replay gives the clients the same bytes again.
    for recordings in ["--record", "--replay"] {
        cmd!(
            shell,
            "python local_provider.py cargo run --quiet --bin dryturn --
             eval relay.yaml --strict --concurrency 1 {recordings} {home}/recordings"
        )
        .run()?;
    }
    let stock = cmd!(
        shell,
        "cargo run --quiet --bin dryturn -- eval double-refund.yaml"
    )
    .ignore_status()
    .output()?;
    let said = String::from_utf8_lossy(&stock.stdout);
    println!("{said}");
    ensure!(
        stock.status.code() == Some(1) && said.contains("it ran twice"),
        "the sweep did not catch the stock agent's second refund"
    );
    Ok(())
}
