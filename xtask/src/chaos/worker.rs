//! The agent under chaos, and the process that runs it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use dryturn::agent::AgentSession;
use dryturn::hitl::async_trait;
use dryturn::ledger::{
    Change, Cursor, Deletion, Dialect, LedgerError, OpenTurn, PostgresStore, Rows, Search,
    SqliteStore, Store, Work, WorkResult,
};
use dryturn::model::ScriptedModel;
use dryturn::prelude::*;

pub(super) const LEASE: Duration = Duration::from_secs(2);
pub(super) const EFFECTS: &str = "effects.log";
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

/// A tool of each effect mode. Two append a line to a file, and the third inserts a row that nothing makes unique.
pub(super) fn agent(dir: &Path) -> Agent {
    let appending = |name: &'static str, effect| {
        let log = dir.join(EFFECTS);
        let append = move |context: Context| {
            let line = format!(
                "{} {name} {}\n",
                context.conversation, context.idempotency_key
            );
            std::fs::File::options()
                .append(true)
                .open(&log)?
                .write_all(line.as_bytes())
        };
        Tool::new(name, move |_: Value, context| {
            let appended = append(context).map_err(ToolError::in_doubt);
            std::future::ready(appended.map(|()| "done"))
        })
        .effect(effect)
    };
    let refund = Body::work(|_, context| {
        Work::statements(
            "INSERT INTO refunds VALUES (:id)",
            json!({"id": context.conversation}),
        )
    });
    let refund = Tool::untyped("refund", refund)
        .effect(Effect::Transactional)
        .approval(Approval::Always);
    Agent::new()
        .tool(appending("reserve", Effect::Idempotent))
        .tool(appending("email", Effect::AtMostOnce))
        .tool(refund)
}

pub(super) fn open(agent: &Agent, ledger: &Ledger, id: &str) -> anyhow::Result<AgentSession> {
    let script = [
        Reply::call("reserve", json!({})),
        Reply::call("refund", json!({})).and_call("email", json!({})),
        Reply::text("Refunded."),
    ];
    Ok(agent.open(
        ledger.conversation(id),
        Arc::new(ScriptedModel::new(script)),
    )?)
}

/// Runs turns and approves refunds, as many workers and operators do at once, until it is killed.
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
    let agent = agent(&args.dir);
    std::fs::write(args.dir.join(format!("{}.begun", std::process::id())), "")?;
    loop {
        match round(&agent, &ledger).await {
            Err(error) if args.once => return Err(error),
            Ok(true) => {}
            Ok(false) | Err(_) => tokio::time::sleep(Duration::from_millis(2)).await,
        }
    }
}

/// Picks among the first few at random, so that workers often collide. Says whether there was work.
async fn round(agent: &Agent, ledger: &Ledger) -> anyhow::Result<bool> {
    let runnable = fastrand::choice(ledger.runnable(4).await?);
    if let Some(id) = &runnable {
        let mut session = open(agent, ledger, id)?;
        // Without a timeout, whoever loses the race would wait for the winner.
        let patience = Duration::from_millis(40);
        if let Ok(outcome) = tokio::time::timeout(patience, session.outcome()).await {
            outcome?;
        }
    }
    if let Some(mut conversation) = fastrand::choice(ledger.waiting(None, 2).await?.conversations)
        && let Some(Outcome::Review(reviews)) = agent.outcome(conversation.rows())
    {
        let call = reviews[0].call;
        let decided = agent
            .decide(&mut conversation, call, Choice::Approve, "worker")
            .await;
        // A refusal only means that another worker was first.
        if let Err(error) = decided
            && !error.is_refusal()
        {
            return Err(error.into());
        }
        return Ok(true);
    }
    Ok(runnable.is_some())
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
