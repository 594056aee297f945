//! `dryturn show`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use dryturn_eval::KeptRun;
use dryturn_ledger::{Ledger, SqliteStore};
use dryturn_report::{Inert, write_failures, write_timeline};

use super::Verdict;
use super::output::stdout;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A kept run's folder, or any ledger file
    #[arg(value_name = "RUN_DIR")]
    path: PathBuf,
}

pub(super) async fn run(Args { path }: Args) -> anyhow::Result<Verdict> {
    let mut out = stdout();
    if !path.is_dir() {
        return show_ledger(&mut out, &path, true)
            .await
            .map(|_| Verdict::Green);
    }
    let ledger = path.join(KeptRun::LEDGER_FILE);
    let kept = KeptRun::read(&path)?;
    ensure!(
        ledger.exists() || kept.is_some(),
        "{} is not a run's folder: it has no {}",
        path.display(),
        KeptRun::LEDGER_FILE
    );
    // The ledger of an outside agent has only its tools' side of the run.
    let is_outside = kept.as_ref().is_some_and(|kept| {
        kept.run
            .record
            .trajectory
            .calls
            .iter()
            .any(|call| call.seen.is_some())
    });
    let shown = if ledger.exists() && !is_outside {
        show_ledger(&mut out, &ledger, false).await?
    } else {
        0
    };
    if let Some(KeptRun { scenario, run, .. }) = kept {
        // A run on Postgres, or of an agent with no ledger of ours, has only its record.
        if shown == 0 {
            write_timeline(&mut out, &run.record)?;
        }
        writeln!(out, "\n{}: {}", run.status, Inert(scenario))?;
        run.crash_point
            .iter()
            .try_for_each(|point| writeln!(out, "killed {}", Inert(point)))?;
        write_failures(&mut out, &run.failures)?;
    }
    Ok(Verdict::Green)
}

/// Shows every conversation, and says how many there were.
async fn show_ledger(out: &mut impl Write, path: &Path, with_ids: bool) -> anyhow::Result<usize> {
    let store = Arc::new(SqliteStore::open_read_only(path).await?);
    let (ledger, unreadable) = (Ledger::new(store.clone()), || {
        format!("{} cannot be read", path.display())
    });
    let ids = store.conversations().await.with_context(unreadable)?;
    for id in &ids {
        if with_ids || ids.len() > 1 {
            writeln!(out, "conversation {}", Inert(id))?;
        }
        write_timeline(
            out,
            &ledger
                .conversation(id.as_str())
                .record()
                .await
                .with_context(unreadable)?,
        )?;
    }
    Ok(ids.len())
}
