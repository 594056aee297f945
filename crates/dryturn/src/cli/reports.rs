//! `--report KIND=FILE`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::ValueEnum;
use dryturn_eval::{ScenarioResult, Summary};
use dryturn_report::{Github, Html, Json, Junit, Markdown, Reporter, Scope, Terminal};
use dryturn_text::no_such;
use tempfile::TempPath;

use super::output::stdout;
use super::{Cli, Verdict};

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Json,
    Junit,
    Html,
    Markdown,
    Github,
}

#[derive(clap::Args)]
pub(super) struct ReportArgs {
    /// Also write a report; KIND is json, junit, html, markdown or github, and FILE may be - (repeatable)
    #[arg(long = "report", value_name = "KIND=FILE")]
    requests: Vec<Request>,
}

/// A report that was asked for.
#[derive(Clone)]
struct Request {
    kind: Kind,
    path: PathBuf,
}

impl std::str::FromStr for Request {
    type Err = String;

    fn from_str(request: &str) -> Result<Self, String> {
        let (kind, path) = request
            .split_once('=')
            .filter(|(_, path)| !path.is_empty())
            .ok_or("expected KIND=FILE, such as json=report.json")?;
        let kinds: Vec<_> = Kind::value_variants()
            .iter()
            .filter_map(Kind::to_possible_value)
            .collect();
        let kind = Kind::from_str(kind, true)
            .map_err(|_| no_such("report", kind, kinds.iter().map(|kind| kind.get_name())))?;
        Ok(Self {
            kind,
            path: path.into(),
        })
    }
}

/// All the reports of one command. One that fails does not stop the others.
pub(super) struct Reports(Vec<Report>);

struct Report {
    reporter: Box<dyn Reporter>,
    path: PathBuf,
    /// The file being written, which takes the place of `path` only when it is whole.
    draft: Option<TempPath>,
    written: std::io::Result<()>,
}

impl Reports {
    /// Opens every file now, so that a bad path is found before any run is paid for.
    pub(super) fn open(cli: &Cli, args: &ReportArgs, scope: &Scope) -> anyhow::Result<Self> {
        let program = cli.program.clone();
        let is_stdout = |path: &Path| path == Path::new("-");
        let watched: Box<dyn Write> =
            match args.requests.iter().any(|request| is_stdout(&request.path)) {
                true => Box::new(anstream::stderr()),
                false => Box::new(stdout()),
            };
        let terminal = Terminal::new(watched, move |result| repeat(&program, result));
        let mut reports = vec![Report {
            reporter: Box::new(terminal),
            path: "standard output".into(),
            draft: None,
            written: Ok(()),
        }];
        for Request { kind, path } in &args.requests {
            ensure!(
                reports.iter().all(|report| report.path != *path),
                "two reports would be written to {}",
                path.display()
            );
            let (out, draft): (Box<dyn Write>, _) = if is_stdout(path) {
                (Box::new(stdout()), None)
            } else {
                let (file, draft) = create(path)
                    .with_context(|| format!("the report {} cannot be written", path.display()))?;
                (Box::new(BufWriter::new(file)), draft)
            };
            let reporter: Box<dyn Reporter> = match kind {
                Kind::Json => Box::new(Json::new(out, scope.clone())),
                Kind::Junit => Box::new(Junit::new(out)),
                Kind::Html => Box::new(Html::new(out)),
                Kind::Markdown => Box::new(Markdown::new(out)),
                Kind::Github => Box::new(Github(out)),
            };
            reports.push(Report {
                reporter,
                path: path.clone(),
                draft,
                written: Ok(()),
            });
        }
        Ok(Self(reports))
    }

    pub(super) fn scenario(&mut self, result: &ScenarioResult) {
        for report in self.0.iter_mut().filter(|report| report.written.is_ok()) {
            report.written = report.reporter.scenario(result);
        }
    }

    pub(super) fn finish(self, summary: &Summary) -> anyhow::Result<Verdict> {
        let finish = |Report {
                          mut reporter,
                          path,
                          draft,
                          written,
                      }| {
            let whole = written.and_then(|()| reporter.finish(summary));
            let placed = whole
                .and_then(|()| draft.map_or(Ok(()), |draft: TempPath| Ok(draft.persist(&path)?)));
            placed.with_context(|| format!("the report to {} could not be written", path.display()))
        };
        self.0.into_iter().map(finish).fold(Ok(()), Result::and)?;
        Ok(if summary.blocks() {
            Verdict::Red
        } else {
            Verdict::Green
        })
    }
}

/// The command that runs just this scenario again.
fn repeat(program: &str, result: &ScenarioResult) -> String {
    let file = result.place.scenario_file();
    let crashed = result
        .runs
        .iter()
        .filter(|run| run.status.blocks())
        .find_map(|run| run.sweep.as_ref());
    let points = crashed.map(|sweep| {
        sweep
            .points
            .iter()
            .map(usize::to_string)
            .collect::<Vec<_>>()
            .join(",")
    });
    let words = file
        .into_iter()
        .chain(["--name", &result.name])
        .chain(points.iter().flat_map(|points| ["--crash-point", points]));
    format!(
        "{program} eval {}",
        shlex::Quoter::new()
            .allow_nul(true)
            .join(words)
            .unwrap_or_default()
    )
}

fn create(path: &Path) -> std::io::Result<(File, Option<TempPath>)> {
    // A device, a pipe or a link is written through, since a rename would replace it.
    if path
        .symlink_metadata()
        .is_ok_and(|existing| !existing.is_file())
    {
        return Ok((File::create(path)?, None));
    }
    let folder = std::path::absolute(path)?.with_file_name("");
    std::fs::create_dir_all(&folder)?;
    let (file, draft) = tempfile::Builder::new()
        .make_in(folder, |draft| File::create_new(draft))?
        .into_parts();
    Ok((file, Some(draft)))
}
