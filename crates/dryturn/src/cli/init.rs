//! `dryturn init`.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use dryturn_report::Inert;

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
        include_str!(concat!("../../templates/", $name))
    };
}

const CARGO_CONFIG: &str = "[alias]\nxtask = \"run --quiet --package xtask --\"\n";
const GITIGNORE: &str = ".dryturn/\n/dryturn-report.html\n";

impl Template {
    /// The steps of the CI job that install what it needs.
    fn install_steps(self) -> &'static str {
        match self {
            Self::Yaml => "      - run: cargo install --locked dryturn@VERSION\n",
            Self::Rust => "",
            Self::Python => concat!(
                "      - uses: actions/setup-python@v6\n",
                "        with:\n",
                "          python-version: \"3.13\"\n",
                "      - run: pip install dryturn==VERSION --requirement requirements.txt\n",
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

    /// The name and text of each file. `VERSION` in a text stands for dryturn's version.
    fn files(self) -> Vec<(&'static str, String)> {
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
                ("Cargo.toml", template!("rust/workspace.toml").to_owned()),
                (".cargo/config.toml", CARGO_CONFIG.to_owned()),
                ("src/lib.rs", template!("rust/lib.rs").to_owned()),
                ("xtask/Cargo.toml", template!("rust/xtask.toml").to_owned()),
                ("xtask/src/main.rs", template!("rust/main.rs").to_owned()),
            ],
        };
        let schema = format!("{:#}\n", dryturn_eval::scenario_schema());
        let workflow = template!("workflow.yml")
            .replace("      # INSTALL\n", self.install_steps())
            .replace("dryturn eval", self.eval_command());
        files.extend([
            ("evals/refunds.eval.yaml", self.scenarios().to_owned()),
            ("evals/scenario.schema.json", schema),
            (".github/workflows/dryturn.yml", workflow),
            (".gitignore", format!("{}{GITIGNORE}", self.ignored())),
        ]);
        files
    }
}

pub(super) fn run(Args { dir, template }: &Args) -> anyhow::Result<Verdict> {
    let mut out = stdout();
    for (name, text) in template.files() {
        let text = text.replace("VERSION", env!("CARGO_PKG_VERSION"));
        write_unless_there(&mut out, &dir.join(name), &text)?;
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
