//! `dryturn init`.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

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
    /// In dryturn.yaml, called by an agent in Python
    Python,
}

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../templates/", $name))
    };
}

impl Template {
    /// The steps of its CI job that install dryturn, and the command that runs it.
    fn commands(self) -> (&'static str, &'static str) {
        match self {
            Self::Yaml => (
                "      - run: cargo install --locked dryturn@VERSION\n",
                "dryturn eval",
            ),
            Self::Rust => ("", "cargo xtask eval"),
            Self::Python => (
                "      - run: pipx install dryturn==VERSION\n",
                "dryturn eval",
            ),
        }
    }

    fn files(self) -> Vec<(&'static str, String)> {
        let (install, eval) = self.commands();
        let workflow = template!("workflow.yml")
            .replace("      # INSTALL\n", install)
            .replace("dryturn eval", eval);
        let (tools, agent) = (
            template!("dryturn.yaml"),
            "agent: {run: [python3, agent.py], protocol: jsonl}\n",
        );
        let own = match self {
            Self::Yaml => vec![("dryturn.yaml", tools.to_owned())],
            Self::Python => vec![
                ("dryturn.yaml", [agent, tools].concat()),
                ("agent.py", template!("python/agent.py").to_owned()),
            ],
            Self::Rust => [
                ("Cargo.toml", template!("rust/workspace.toml")),
                (
                    ".cargo/config.toml",
                    "[alias]\nxtask = \"run --quiet --package xtask --\"\n",
                ),
                ("src/lib.rs", template!("rust/lib.rs")),
                ("xtask/Cargo.toml", template!("rust/xtask.toml")),
                ("xtask/src/main.rs", template!("rust/main.rs")),
            ]
            .map(|(name, text)| (name, text.to_owned()))
            .into(),
        };
        let shared = [
            (
                "evals/refunds.eval.yaml",
                template!("refunds.yaml").to_owned(),
            ),
            (
                "evals/scenario.schema.json",
                format!("{:#}\n", dryturn_eval::scenario_schema()),
            ),
            (".github/workflows/dryturn.yml", workflow),
            (
                ".gitignore",
                "/target/\n.dryturn/\n/dryturn-report.html\n".to_owned(),
            ),
        ];
        own.into_iter()
            .chain(shared)
            .map(|(name, text)| (name, text.replace("VERSION", env!("CARGO_PKG_VERSION"))))
            .collect()
    }
}

pub(super) fn run(Args { dir, template }: &Args) -> anyhow::Result<Verdict> {
    let mut out = stdout();
    for (name, text) in template.files() {
        let path = dir.join(name);
        let (folder, shown) = (
            path.with_file_name(""),
            path.strip_prefix(".").unwrap_or(&path).display(),
        );
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("{} cannot be made", folder.display()))?;
        match std::fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()))
        {
            Ok(()) => writeln!(out, "wrote {}", Inert(shown))?,
            Err(there) if there.kind() == ErrorKind::AlreadyExists => {
                writeln!(out, "kept  {}, which was already there", Inert(shown))?
            }
            Err(cause) => return Err(cause).with_context(|| format!("{shown} cannot be written")),
        }
    }
    let enter = match shlex::try_quote(&dir.to_string_lossy())? {
        here if here == "." => String::new(),
        there => format!("cd {there} && "),
    };
    writeln!(
        out,
        "\nNext, run the gate:\n\n    {}{}",
        Inert(enter),
        template.commands().1
    )?;
    Ok(Verdict::Green)
}
