//! `cargo xtask outside`: the Python package and the agents in `examples/outside`, on their genuine packages.

use std::path::Path;

use xshell::{Shell, cmd};

use crate::manual;

pub(crate) fn run() -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let root = crate::root();
    let home = root.join("target/outside");
    shell.change_dir(root.join("examples/outside"));
    crate::debug_binary()?;
    cmd!(shell, "python3 -m venv {home}").run()?;
    let path = crate::path_with([root.join("target/debug"), home.join("bin")])?;
    shell.set_var("PATH", path);
    cmd!(
        shell,
        "python -m pip install --quiet --requirement requirements.txt"
    )
    .run()?;
    cmd!(shell, "npm install --silent --no-package-lock").run()?;

    check_python(&shell, &home.join("mypy"))?;
    cmd!(shell, "npx tsc").run()?;
    cmd!(shell, "npx oxlint --deny-warnings .").run()?;

    // These tests run the examples' scenarios too.
    cmd!(shell, "pytest {root}/crates/bridge/python/tests").run()?;
    // A replay gives the clients the same bytes again.
    for recordings in ["--record", "--replay"] {
        cmd!(
            shell,
            "python local_provider.py dryturn
             eval relay.yaml --strict --concurrency 1 {recordings} {home}/recordings"
        )
        .run()?;
    }
    follow_the_manual(&shell)
}

/// Follows the pages whose examples need these packages.
fn follow_the_manual(shell: &Shell) -> anyhow::Result<()> {
    let root = crate::root();
    // A reader has the pytest plugin from the wheel, which takes minutes to build.
    let _package = shell.push_env("PYTHONPATH", root.join("crates/bridge/python"));
    let _plugin = shell.push_env("PYTEST_PLUGINS", "pytest_dryturn");
    manual::follow(shell, "README.md", root)?;
    let folder = shell.create_temp_dir()?;
    manual::follow(shell, manual::PYTHON_GUIDE, folder.path())
}

/// Lints the repository's Python, and checks its types.
fn check_python(shell: &Shell, cache: &Path) -> anyhow::Result<()> {
    let _at_root = shell.push_dir(crate::root());
    cmd!(shell, "ruff check --no-cache").run()?;
    cmd!(shell, "ruff format --check --no-cache --exclude *.md").run()?;
    let package = Path::new("crates/bridge/python");
    let mut sources = vec![
        package.join("dryturn"),
        package.join("pytest_dryturn"),
        "crates/dryturn/templates/python".into(),
        "examples/outside".into(),
    ];
    // The folders among the tests hold agents, which are written as their frameworks' docs write them.
    for path in shell.read_dir(package.join("tests"))? {
        if path.extension().is_some_and(|extension| extension == "py") {
            sources.push(path);
        }
    }
    Ok(cmd!(shell, "mypy --strict --cache-dir {cache} {sources...}").run()?)
}
