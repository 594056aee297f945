//! `cargo xtask rig`: the agent in `examples/rig-agent`, which is no member of the workspace.

use anyhow::ensure;
use xshell::{Shell, cmd};

const GLUE: &str = "tests/scenarios/glue.rs";
const MOST_LINES_OF_GLUE: usize = 25;

pub(crate) fn run() -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let root = crate::root();
    shell.change_dir(root.join("examples/rig-agent"));
    // Most of its dependencies are built there already.
    shell.set_var("CARGO_TARGET_DIR", root.join("target"));

    cmd!(shell, "cargo fmt --check").run()?;
    let lines = lines_of_code(&shell.read_file(GLUE)?);
    ensure!(
        lines <= MOST_LINES_OF_GLUE,
        "{GLUE} has {lines} lines of code, and may have {MOST_LINES_OF_GLUE}"
    );
    println!("{GLUE} has {lines} lines of code");
    cmd!(shell, "cargo clippy --locked --all-targets -- -D warnings").run()?;
    Ok(cmd!(shell, "cargo test --locked --test scenarios").run()?)
}

/// How many lines are neither blank nor comments.
fn lines_of_code(source: &str) -> usize {
    let lines = source.lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with("//"))
        .count()
}
