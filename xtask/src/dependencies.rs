//! `cargo xtask dependencies`: what dryturn adds to a team's build, and what it builds beside.

use std::collections::BTreeSet;

use anyhow::ensure;
use xshell::{Shell, cmd};

use crate::manual;

/// Crates with the most crates that each may build by default, itself included.
const MOST_CRATES: [(&str, usize); 2] = [("dryturn-judge", 45), ("dryturn-agent", 100)];
/// What an agent that ships must not have to build.
const NOT_SHIPPED: [&str; 4] = ["clap", "axum", "dryturn-eval", "mimalloc"];
/// The low end of the range in `Cargo.toml`. The workspace's own tests run on the high end.
const OLDEST_RUSQLITE: &str = "0.39.0";

pub(crate) fn run() -> anyhow::Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(crate::root());
    for (package, most) in MOST_CRATES {
        let count = crates_of(&shell, package)?.len();
        ensure!(
            count <= most,
            "{package} builds {count} crates, and may build {most}"
        );
        println!("{package} builds {count} crates");
    }

    new_project(&shell)?;
    let shipped = crates_of(&shell, "refund-desk")?;
    for name in NOT_SHIPPED {
        let is_built = shipped.iter().any(|it| it.starts_with(&format!("{name} ")));
        ensure!(!is_built, "the new project's agent builds {name}");
    }
    add_sqlx_and_diesel(&shell)?;
    shell.remove_path("Cargo.lock")?;
    cmd!(shell, "cargo add --quiet --dev rusqlite@={OLDEST_RUSQLITE}").run()?;
    let tested = cmd!(shell, "cargo test --quiet --workspace --tests").read()?;
    ensure!(
        tested.contains("4 passed"),
        "`cargo test` did not run the four scenarios:\n{tested}"
    );
    shell.change_dir("xtask/src");
    cmd!(shell, "cargo xtask eval").run()?;

    // The guide's `init` keeps the project that is there, so its dependencies are not built again.
    let root = crate::root();
    shell.set_var("PATH", crate::path_with([root.join("target/debug")])?);
    manual::follow(
        &shell,
        manual::RUST_GUIDE,
        &root.join("target/dependencies"),
    )
}

/// The name and version of each crate that `package` builds with its default features.
fn crates_of(shell: &Shell, package: &str) -> anyhow::Result<BTreeSet<String>> {
    let tree = cmd!(
        shell,
        "cargo tree --quiet --package {package} --edges normal,build --prefix none"
    )
    .read()?;
    let crates = tree.lines().map(|line| line.trim_end_matches(" (*)"));
    Ok(crates.map(str::to_owned).collect())
}

/// Writes the Rust template, and goes into it.
fn new_project(shell: &Shell) -> anyhow::Result<()> {
    let root = crate::root();
    let dryturn = crate::debug_binary()?;
    let project = root.join("target/dependencies/desk");
    shell.remove_path(&project)?;
    cmd!(shell, "{dryturn} init --template rust {project}")
        .ignore_stdout()
        .run()?;
    shell.change_dir(project);
    shell.set_var("CARGO_PROFILE_DEV_DEBUG", "false");
    shell.set_var("CARGO_TARGET_DIR", root.join("target/dependencies/target"));
    Ok(())
}

/// Adds their newest releases to a project that already has a lock file, with a test that uses them.
fn add_sqlx_and_diesel(shell: &Shell) -> anyhow::Result<()> {
    for arguments in [
        "sqlx --no-default-features --features sqlite,runtime-tokio",
        "diesel --no-default-features --features sqlite",
        "tokio --features macros",
        "tempfile",
    ] {
        cmd!(shell, "cargo add --quiet --dev")
            .args(arguments.split(' '))
            .run()?;
    }
    let test = crate::root().join("xtask/dependencies/one_database.rs");
    shell.copy_file(test, "tests/one_database.rs")?;
    let chosen = cmd!(
        shell,
        "cargo tree --quiet --invert libsqlite3-sys --depth 1"
    )
    .read()?;
    println!("{chosen}");
    Ok(())
}
