//! The process that runs the workload, and is killed.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use dryturn::hitl::async_trait;
use dryturn::ledger::{
    Change, Cursor, Deletion, Dialect, LedgerError, OpenTurn, PostgresStore, Rows, Search,
    SqliteStore, Store, Work, WorkResult,
};
use dryturn::prelude::*;

use super::workload::Workload;

pub(super) const LEASE: Duration = Duration::from_secs(2);
pub(super) const URL: &str = "DRYTURN_CHAOS_URL";

#[derive(clap::Args)]
pub(crate) struct WorkerArgs {
    dir: PathBuf,
    /// Send SIGKILL to this process at its Nth point before or after a commit
    #[arg(long)]
    die_at: Option<usize>,
    /// Let the database grow no further, as on a full disk
    #[arg(long)]
    full: bool,
    /// Exit at the first error
    #[arg(long)]
    once: bool,
}

pub(super) async fn store(dir: &Path, url: Option<&str>) -> anyhow::Result<Arc<dyn Store>> {
    Ok(match url {
        Some(url) => Arc::new(PostgresStore::connect(url).await?),
        None => Arc::new(SqliteStore::open(dir.join("ledger.db")).await?),
    })
}

/// Runs turns and makes decisions, as many workers and operators do at once, until it is killed.
pub(crate) fn work(args: &WorkerArgs) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(work_until_killed(args))
}

async fn work_until_killed(args: &WorkerArgs) -> anyhow::Result<()> {
    let store = KillingStore {
        inner: store(&args.dir, std::env::var(URL).ok().as_deref()).await?,
        points_left: AtomicUsize::new(args.die_at.unwrap_or(usize::MAX)),
    };
    let ledger = Ledger::new(Arc::new(store)).with_lease(LEASE);
    if args.full {
        let stop_growing = Work::script("PRAGMA max_page_count = 1");
        ledger
            .work(stop_growing)
            .await?
            .map_err(anyhow::Error::msg)?;
    }
    let workload = Workload::new(&args.dir);
    std::fs::write(args.dir.join(format!("{}.begun", std::process::id())), "")?;
    loop {
        match round(&workload, &ledger).await {
            Err(error) if args.once => return Err(error),
            Ok(true) => {}
            Ok(false) | Err(_) => tokio::time::sleep(Duration::from_millis(2)).await,
        }
    }
}

/// Picks among the first few at random, so that workers often collide. Says whether there was work.
async fn round(workload: &Workload, ledger: &Ledger) -> anyhow::Result<bool> {
    let runnable = fastrand::choice(ledger.runnable(4).await?);
    if let Some(id) = &runnable {
        let mut session = workload.open(ledger, id)?;
        // Without a timeout, whoever loses the race would wait for the winner.
        let patience = Duration::from_millis(40);
        if let Ok(outcome) = tokio::time::timeout(patience, session.outcome()).await {
            outcome?;
        }
    }
    let mut had_work = runnable.is_some();
    for page in [
        ledger.waiting(None, 4).await?,
        ledger.resumable(None, 2).await?,
    ] {
        if let Some(mut conversation) = fastrand::choice(page.conversations) {
            had_work |= workload.move_on(&mut conversation).await?;
        }
    }
    Ok(had_work)
}

/// A store that kills this process at one of the points just before and just after its commits.
struct KillingStore {
    inner: Arc<dyn Store>,
    points_left: AtomicUsize,
}

impl KillingStore {
    async fn around<T>(&self, commit: impl Future<Output = T>) -> T {
        self.pass_point();
        let committed = commit.await;
        self.pass_point();
        committed
    }

    fn pass_point(&self) {
        use rustix::process::{Signal, getpid, kill_process};
        if self.points_left.fetch_sub(1, Ordering::SeqCst) == 1 {
            let _ = kill_process(getpid(), Signal::KILL);
        }
    }
}

#[async_trait]
impl Store for KillingStore {
    fn dialect(&self) -> Dialect {
        self.inner.dialect()
    }

    async fn load(&self, conversation: &str, from: Cursor) -> Result<Rows, LedgerError> {
        self.inner.load(conversation, from).await
    }

    async fn commit(&self, change: Change) -> Result<(), LedgerError> {
        self.around(self.inner.commit(change)).await
    }

    async fn transact(&self, change: Change, work: Work) -> Result<WorkResult, LedgerError> {
        self.around(self.inner.transact(change, work)).await
    }

    async fn work(&self, work: Work) -> Result<WorkResult, LedgerError> {
        self.inner.work(work).await
    }

    async fn delete(&self, deletion: Deletion) -> Result<(), LedgerError> {
        self.around(self.inner.delete(deletion)).await
    }

    async fn search(&self, search: Search) -> Result<Vec<OpenTurn>, LedgerError> {
        self.inner.search(search).await
    }
}
