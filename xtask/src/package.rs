//! `cargo xtask package`: every way to get dryturn, tried outside the checkout on what is committed.

use std::path::Path;

use anyhow::Context;
use xshell::{Shell, cmd};

/// The crates that a project may take alone.
const ALONE: [&str; 6] = ["trajectory", "ledger", "hitl", "runner", "judge", "explore"];
/// What a reader adds to the project when an example names it.
const OTHER_CRATES: [(&str, &str); 2] = [
    ("serde_json", r#""1""#),
    (
        "tokio",
        r#"{ version = "1", features = ["macros", "rt-multi-thread"] }"#,
    ),
];
const VERSION: &str = env!("CARGO_PKG_VERSION");

const PYTHON_AGENT: &str = "\
import dryturn

@dryturn.tool
def shout(text: str) -> str:
    return text.upper()
";
const PYTHON_SCENARIOS: &str = "\
agent: {python: 'agent:shout'}
scenarios:
  - name: a marked function is seen to run
    input: hello
    expect: [tool_called: shout, equals: HELLO]
";

/// Starts a project with the binary that was installed in this folder, and runs its scenarios.
fn try_binary(shell: &Shell, installed: &str) -> anyhow::Result<()> {
    let dryturn = shell.current_dir().join(installed).join("bin/dryturn");
    cmd!(shell, "{dryturn} init {installed}-desk")
        .ignore_stdout()
        .run()?;
    cmd!(shell, "{dryturn} eval {installed}-desk").run()?;
    // Only the binary can give this agent the Python package.
    Ok(cmd!(shell, "{dryturn} eval python-desk").run()?)
}

/// Uses the wheel's package as a type checker does, and its plugin as pytest does.
fn try_python_package(shell: &Shell) -> anyhow::Result<()> {
    cmd!(shell, "wheel/bin/pip install --quiet mypy pytest").run()?;
    cmd!(shell, "wheel/bin/mypy --strict python-desk/agent.py").run()?;
    // pytest fails if it collects no test.
    Ok(cmd!(shell, "wheel/bin/pytest --quiet python-desk").run()?)
}

pub(crate) fn run() -> anyhow::Result<()> {
    let shell = Shell::new()?;
    let root = crate::root();
    let home = tempfile::tempdir()?;
    // Unoptimised, and on the dependencies that are built already.
    shell.set_var("CARGO_TARGET_DIR", root.join("target"));
    shell.set_var("CARGO_PROFILE_DEV_DEBUG", "false");
    // Cargo would take our crates from an earlier commit's install for these.
    cmd!(
        shell,
        "cargo clean --quiet --workspace --manifest-path {root}/Cargo.toml"
    )
    .run()?;
    shell.change_dir(&home);
    shell.write_file("python-desk/agent.py", PYTHON_AGENT)?;
    shell.write_file("python-desk/desk.eval.yaml", PYTHON_SCENARIOS)?;

    cmd!(
        shell,
        "cargo install --quiet --debug --locked --root git --git file://{root} dryturn"
    )
    .run()?;
    try_binary(&shell, "git")?;

    cmd!(shell, "git clone --quiet {root} source").run()?;
    cmd!(shell, "python3 -m venv wheel").run()?;
    cmd!(
        shell,
        "wheel/bin/pip install --quiet ./source --config-settings=build-args=--profile=dev"
    )
    .run()?;
    try_binary(&shell, "wheel")?;
    try_python_package(&shell)?;

    let crates: Vec<_> = shell
        .read_dir("source/crates")?
        .iter()
        .filter_map(|dir| dir.file_name()?.to_str().map(name))
        .collect();
    let chosen = crates.iter().flat_map(|name| ["--package", name]);
    cmd!(
        shell,
        "cargo package --quiet --no-verify --manifest-path source/Cargo.toml {chosen...}"
    )
    .run()?;
    let mut patch = "[patch.crates-io]\n".to_owned();
    for name in &crates {
        cmd!(
            shell,
            "tar xzf {root}/target/package/{name}-{VERSION}.crate"
        )
        .quiet()
        .run()?;
        patch += &format!("{name}.path = \"{name}-{VERSION}\"\n");
    }
    shell.write_file(".cargo/config.toml", patch)?;
    cmd!(
        shell,
        "cargo install --quiet --debug --root packaged --path dryturn-{VERSION}"
    )
    .run()?;
    try_binary(&shell, "packaged")?;
    for folder in ALONE {
        alone(&shell, &name(folder))?;
    }
    Ok(())
}

/// The name of the crate in this folder of `crates`.
fn name(folder: &str) -> String {
    if folder == "dryturn" {
        folder.to_owned()
    } else {
        format!("dryturn-{folder}")
    }
}

/// Runs the example in a packaged crate's README, in a project that has no other crate of ours.
fn alone(shell: &Shell, name: &str) -> anyhow::Result<()> {
    let readme = shell.read_file(format!("{name}-{VERSION}/README.md"))?;
    let example = readme
        .split("```")
        .find_map(|block| block.strip_prefix("rust\n"))
        .context("there is no example")?;
    let program = if example.contains("fn main") {
        example.to_owned()
    } else {
        format!("fn main() {{\n{example}}}\n")
    };
    let project = Path::new("alone").join(name);
    shell.write_file(project.join("src/main.rs"), program)?;
    let mut manifest = format!(
        "[package]\nname = \"alone\"\nedition = \"2024\"\n\
         [dependencies]\n{name} = \"{VERSION}\"\n"
    );
    for (other, requirement) in OTHER_CRATES {
        if example.contains(&format!("{other}::")) {
            manifest += &format!("{other} = {requirement}\n");
        }
    }
    shell.write_file(project.join("Cargo.toml"), manifest)?;
    Ok(cmd!(
        shell,
        "cargo run --quiet --manifest-path {project}/Cargo.toml"
    )
    .run()?)
}
