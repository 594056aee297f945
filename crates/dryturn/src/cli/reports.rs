//! `--report KIND=FILE`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, ensure};
use dryturn_report::{Commands, Kind, Reporter, Scope, Terminal};
use dryturn_results::{Coverage, ScenarioResult, Summary};
use tempfile::TempPath;

use super::json_lines::JsonLines;
use super::output::{stderr, stdout};
use super::{Cli, Verdict};

#[derive(clap::Args)]
pub(super) struct ReportArgs {
    #[arg(long = "report", value_name = "KIND=FILE", help = help())]
    requests: Vec<Request>,
    /// Print a line of JSON for each scenario, in place of the usual output
    #[arg(long)]
    pub(super) json_lines: bool,
    /// Also print how often each tool ran, failed, parked, was approved, rejected and swept
    #[arg(long, conflicts_with = "json_lines")]
    coverage: bool,
}

fn help() -> String {
    let mut names: Vec<&str> = Kind::ALL.iter().map(|kind| kind.name()).collect();
    let last = names.pop().unwrap_or_default();
    let others = names.join(", ");
    format!("Also write a report; KIND is {others} or {last}, and FILE may be - (repeatable)")
}

/// A report that was asked for.
#[derive(Clone)]
struct Request {
    kind: Kind,
    path: PathBuf,
}

impl Request {
    fn is_to_stdout(&self) -> bool {
        self.path == Path::new("-")
    }
}

impl FromStr for Request {
    type Err = String;

    fn from_str(request: &str) -> Result<Self, String> {
        match request.split_once('=') {
            Some((kind, path)) if !path.is_empty() => Ok(Self {
                kind: kind.parse()?,
                path: path.into(),
            }),
            _ => Err("expected KIND=FILE, such as json=report.json".to_owned()),
        }
    }
}

/// All the reports of one command. One that fails does not stop the others.
pub(super) struct Reports(Vec<Report>);

impl Reports {
    /// Opens every file now, so that a bad path is found before any run is paid for.
    pub(super) fn open(cli: &Cli, args: &ReportArgs, scope: &Scope) -> anyhow::Result<Self> {
        let commands = Commands::new(&cli.program).repeating(scope);
        let mut reports = vec![Report::on_terminal(args, scope, commands.clone())];
        for request in &args.requests {
            let path = request.path.display();
            let is_taken = reports.iter().any(|report| report.path == request.path);
            ensure!(!is_taken, "two reports would be written to {path}");
            let report = Report::open(request, scope, commands.clone())
                .with_context(|| format!("the report {path} cannot be written"))?;
            reports.push(report);
        }
        Ok(Self(reports))
    }

    pub(super) fn scenario(&mut self, result: &ScenarioResult) {
        for report in &mut self.0 {
            if report.written.is_ok() {
                report.written = report.reporter.scenario(result);
            }
        }
    }

    pub(super) fn stored_coverage(&mut self, coverage: Option<&Coverage>) {
        for report in &mut self.0 {
            report.reporter.stored_coverage(coverage);
        }
    }

    /// Finishes every report, and only then gives the first error, if there was one.
    pub(super) fn finish(self, summary: &Summary) -> anyhow::Result<Verdict> {
        let mut first_error = None;
        for report in self.0 {
            let path = report.path.display().to_string();
            if let Err(cause) = report.finish(summary) {
                let what = format!("the report to {path} could not be written");
                first_error.get_or_insert(anyhow::Error::new(cause).context(what));
            }
        }
        if let Some(error) = first_error {
            return Err(error);
        }
        if summary.blocks() {
            Ok(Verdict::Failed)
        } else {
            Ok(Verdict::Passed)
        }
    }
}

struct Report {
    reporter: Box<dyn Reporter>,
    path: PathBuf,
    /// The file being written, which takes the place of `path` only when it is whole.
    draft: Option<TempPath>,
    /// How writing has gone so far.
    written: io::Result<()>,
}

impl Report {
    /// The report that a person watches. It moves to standard error if another has standard output.
    fn on_terminal(args: &ReportArgs, scope: &Scope, commands: Commands) -> Self {
        let is_moved = args.requests.iter().any(Request::is_to_stdout);
        let (out, name): (Box<dyn Write>, _) = if is_moved {
            (Box::new(stderr()), "standard error")
        } else {
            (Box::new(stdout()), "standard output")
        };
        let reporter: Box<dyn Reporter> = if args.json_lines {
            Box::new(JsonLines { out, commands })
        } else {
            let mut terminal = Terminal::new(out, commands).with_scope(scope.clone());
            if args.coverage {
                terminal = terminal.with_coverage();
            }
            Box::new(terminal)
        };
        Self {
            reporter,
            path: name.into(),
            draft: None,
            written: Ok(()),
        }
    }

    fn open(request: &Request, scope: &Scope, commands: Commands) -> io::Result<Self> {
        let mut draft = None;
        let out: Box<dyn Write> = if request.is_to_stdout() {
            Box::new(stdout())
        } else if is_special(&request.path) {
            Box::new(BufWriter::new(File::create(&request.path)?))
        } else {
            let (file, draft_path) = create_draft(&request.path)?;
            draft = Some(draft_path);
            Box::new(BufWriter::new(file))
        };
        Ok(Self {
            reporter: request.kind.open(out, scope, commands),
            path: request.path.clone(),
            draft,
            written: Ok(()),
        })
    }

    fn finish(mut self, summary: &Summary) -> io::Result<()> {
        self.written?;
        self.reporter.finish(summary)?;
        if let Some(draft) = self.draft {
            draft.persist(&self.path)?;
        }
        Ok(())
    }
}

/// A device, a pipe or a link is written through, since a rename would replace it.
fn is_special(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|existing| !existing.is_file())
}

/// A new file beside `path`, which is removed unless it is persisted.
fn create_draft(path: &Path) -> io::Result<(File, TempPath)> {
    let folder = std::path::absolute(path)?.with_file_name("");
    std::fs::create_dir_all(&folder)?;
    // `create_new` gives the usual permissions, where a temporary file would be private.
    let draft = tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))?;
    Ok(draft.into_parts())
}
