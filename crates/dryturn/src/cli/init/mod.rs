//! `dryturn init`.

mod origin;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use dryturn_report::Inert;
use origin::Origin;

use super::Verdict;
use super::output::stdout;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Where to write it
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Where the agent's tools are written
    #[arg(long, value_enum, default_value_t = Template::Yaml)]
    template: Template,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Template {
    /// In dryturn.yaml, as SQL
    Yaml,
    /// In a Rust crate, with an xtask
    Rust,
    /// In Python, as a LangChain agent's own
    Python,
}

/// The text of a file in `templates/`.
macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../../templates/", $name))
    };
}

const CARGO_CONFIG: &str = "[alias]\nxtask = \"run --quiet --package xtask --\"\n";
const SCENARIOS: &str = "evals/refunds.eval.yaml";
const GITIGNORE: &str = ".dryturn/\n/dryturn-report.html\n";

impl Template {
    /// The steps of the CI job that install what it needs.
    fn install_steps(self, origin: &Origin) -> String {
        match self {
            Self::Yaml => format!(
                "      - run: cargo install --locked {}\n",
                origin.for_cargo_install()
            ),
            Self::Rust => String::new(),
            Self::Python => format!(
                concat!(
                    "      - uses: actions/setup-python@v7\n",
                    "        with:\n",
                    "          python-version: \"3.13\"\n",
                    "      - run: pip install {} --requirement requirements.txt\n",
                ),
                origin.for_pip_install()
            ),
        }
    }

    /// The commands that a person runs once, before the scenarios.
    fn setup_commands(self) -> &'static [&'static str] {
        match self {
            Self::Yaml | Self::Rust => &[],
            Self::Python => &[
                "python3 -m venv .venv",
                ". .venv/bin/activate",
                "pip install --requirement requirements.txt",
            ],
        }
    }

    /// The lines of `.gitignore` for what the language's own tools write.
    fn ignored(self) -> &'static str {
        match self {
            Self::Yaml | Self::Rust => "/target/\n",
            Self::Python => "/.venv/\n__pycache__/\n",
        }
    }

    fn scenarios(self) -> &'static str {
        match self {
            Self::Yaml | Self::Rust => template!("refunds.yaml"),
            Self::Python => template!("python/refunds.yaml"),
        }
    }

    /// The command that runs the scenarios.
    fn eval_command(self) -> &'static str {
        match self {
            Self::Yaml | Self::Python => "dryturn eval",
            Self::Rust => "cargo xtask eval",
        }
    }

    /// The name and text of each file.
    fn files(self, origin: &Origin) -> Vec<(&'static str, String)> {
        let mut files = match self {
            Self::Yaml => vec![("dryturn.yaml", template!("dryturn.yaml").to_owned())],
            Self::Python => vec![
                ("dryturn.yaml", template!("python/dryturn.yaml").to_owned()),
                (
                    "requirements.txt",
                    template!("python/requirements.txt").to_owned(),
                ),
                ("agent.py", template!("python/agent.py").to_owned()),
            ],
            Self::Rust => vec![
                (
                    "Cargo.toml",
                    template!("rust/workspace.toml").replace("SOURCE", &origin.dependency()),
                ),
                ("dryturn.yaml", template!("rust/dryturn.yaml").to_owned()),
                (".cargo/config.toml", CARGO_CONFIG.to_owned()),
                ("src/lib.rs", template!("rust/lib.rs").to_owned()),
                (
                    "tests/scenarios.rs",
                    template!("rust/scenarios.rs").to_owned(),
                ),
                ("xtask/Cargo.toml", template!("rust/xtask.toml").to_owned()),
                ("xtask/src/main.rs", template!("rust/main.rs").to_owned()),
            ],
        };
        let schema = format!("{:#}\n", dryturn_eval::scenario_schema());
        let workflow = template!("workflow.yml")
            .replace("      # INSTALL\n", &self.install_steps(origin))
            .replace("dryturn eval", self.eval_command());
        files.extend([
            (SCENARIOS, self.scenarios().to_owned()),
            ("evals/scenario.schema.json", schema),
            (".github/workflows/dryturn.yml", workflow),
            (".gitignore", format!("{}{GITIGNORE}", self.ignored())),
        ]);
        files
    }
}

pub(super) fn run(Args { dir, template }: &Args) -> anyhow::Result<Verdict> {
    if matches!(template, Template::Rust) {
        refuse_another_crate(dir)?;
    }
    let origin = Origin::of_this_program();
    let mut out = stdout();
    for (name, text) in template.files(&origin) {
        write_unless_there(&mut out, &dir.join(name), &text)?;
    }
    if matches!(origin, Origin::Path(_)) {
        writeln!(
            out,
            "\nThis dryturn was built from a folder, which the CI job cannot reach. \
            Give the job a git URL for it before you push."
        )?;
    }
    let mut commands = template.setup_commands().to_vec();
    commands.push(template.eval_command());
    let mut command = commands.join(" &&\n");
    let dir = dir.to_string_lossy();
    if dir != "." {
        command = format!("cd {} && {command}", shlex::try_quote(&dir)?);
    }
    writeln!(out, "\nNext, run the gate:\n")?;
    for line in command.lines() {
        writeln!(out, "    {}", Inert(line))?;
    }
    Ok(Verdict::Passed)
}

/// Fails if `dir` has a manifest that `init` did not write, under which its files would not build.
fn refuse_another_crate(dir: &Path) -> anyhow::Result<()> {
    let manifest = dir.join("Cargo.toml");
    ensure!(
        !manifest.exists() || dir.join(SCENARIOS).exists(),
        "{} is already there, and the Rust template is a workspace of its own; write it to a new \
         folder with `init --template rust desk`, and copy its `xtask` and `tests` into yours",
        manifest.display()
    );
    Ok(())
}

/// Writes a file, or keeps the one that is there, and tells `out` which it did.
fn write_unless_there(out: &mut impl Write, path: &Path, text: &str) -> anyhow::Result<()> {
    let folder = path.with_file_name("");
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("{} cannot be made", folder.display()))?;
    let shown = path.strip_prefix(".").unwrap_or(path).display();
    let written = File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    match written {
        Ok(()) => writeln!(out, "wrote {}", Inert(shown))?,
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
            writeln!(out, "kept  {}, which was already there", Inert(shown))?;
        }
        Err(cause) => return Err(cause).with_context(|| format!("{shown} cannot be written")),
    }
    Ok(())
}
