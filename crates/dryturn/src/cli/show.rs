//! `dryturn show`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use dryturn_eval::KeptRun;
use dryturn_ledger::{Ledger, SqliteStore};
use dryturn_report::{Inert, write_failures, write_run_timeline, write_timeline};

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
    if path.is_dir() {
        show_folder(&mut out, &path).await?;
    } else {
        show_ledger(&mut out, &path, Ids::Always).await?;
    }
    Ok(Verdict::Passed)
}

async fn show_folder(out: &mut impl Write, folder: &Path) -> anyhow::Result<()> {
    let ledger = folder.join(KeptRun::LEDGER_FILE);
    let Some(KeptRun { scenario, run, .. }) = KeptRun::read(folder)? else {
        ensure!(
            ledger.exists(),
            "{} is not a run's folder: it has no {}",
            folder.display(),
            KeptRun::LEDGER_FILE
        );
        show_ledger(out, &ledger, Ids::IfSeveral).await?;
        return Ok(());
    };

    // The ledger of an outside agent has only its tools' side of the run.
    let calls = &run.record.trajectory.calls;
    let is_outside = calls.iter().any(|call| call.seen.is_some());
    // No ledger knows of injected faults, kills or planted text.
    let is_perturbed = calls.iter().any(|call| !call.faults.is_empty())
        || !run.record.model_faults.is_empty()
        || !run.kills.is_empty()
        || run.planted.is_some();
    let mut conversations = 0;
    if ledger.exists() && !is_outside && !is_perturbed {
        conversations = show_ledger(out, &ledger, Ids::IfSeveral).await?;
    }
    // A run on Postgres, or of an agent with no ledger of ours, has only its record.
    if conversations == 0 {
        write_run_timeline(out, &run)?;
    }
    writeln!(out, "\n{}: {}", run.status, Inert(scenario))?;
    if let Some(point) = &run.crash_point {
        writeln!(out, "killed {}", Inert(point))?;
    }
    if let Some(fault) = &run.fault {
        writeln!(out, "fault {}", Inert(fault))?;
    }
    if let Some(planted) = &run.planted {
        writeln!(out, "planted {}", Inert(planted))?;
    }
    write_failures(out, &run.failures)?;
    Ok(())
}

/// When a conversation's id is printed above its timeline.
#[derive(PartialEq)]
enum Ids {
    Always,
    IfSeveral,
}

/// Shows every conversation, and says how many there were.
async fn show_ledger(out: &mut impl Write, path: &Path, show_ids: Ids) -> anyhow::Result<usize> {
    let unreadable = || format!("{} cannot be read", path.display());
    let store = Arc::new(SqliteStore::open_read_only(path).await?);
    let ledger = Ledger::new(store.clone());
    let ids = store.conversations().await.with_context(unreadable)?;
    for id in &ids {
        if show_ids == Ids::Always || ids.len() > 1 {
            writeln!(out, "conversation {}", Inert(id))?;
        }
        let mut conversation = ledger.conversation(id.as_str());
        let record = conversation.record().await.with_context(unreadable)?;
        write_timeline(out, &record)?;
    }
    Ok(ids.len())
}
