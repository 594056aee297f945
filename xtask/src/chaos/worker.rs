//! The agent under chaos, and the process that runs it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use dryturn::agent::AgentSession;
use dryturn::hitl::async_trait;
use dryturn::ledger::{
    Change, Cursor, Dialect, LedgerError, OpenTurn, PostgresStore, Rows, Search, SqliteStore,
    Store, Work, WorkResult,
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
            std::future::ready(
                append(context)
                    .map(|()| "done")
                    .map_err(ToolError::in_doubt),
            )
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
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(async {
            let store = store(&args.dir, std::env::var(URL).ok().as_deref()).await?;
            let ledger = Ledger::new(Arc::new(Mortal(
                store,
                AtomicUsize::new(args.die_at.unwrap_or(usize::MAX)),
            )))
            .with_lease(LEASE);
            if args.full {
                ledger
                    .work(Work::script("PRAGMA max_page_count = 1"))
                    .await?
                    .map_err(anyhow::Error::msg)?;
            }
            let agent = agent(&args.dir);
            std::fs::write(args.dir.join(format!("{}.begun", std::process::id())), "")?;
            loop {
                match round(&agent, &ledger).await {
                    Err(error) if args.once => return Err(error),
                    Ok(true) => {}
                    _ => tokio::time::sleep(Duration::from_millis(2)).await,
                }
            }
        })
}

/// Picks among the first few at random, so that workers often collide. Says whether there was work.
async fn round(agent: &Agent, ledger: &Ledger) -> anyhow::Result<bool> {
    let runnable = fastrand::choice(ledger.runnable(4).await?);
    if let Some(id) = &runnable {
        // Whoever loses the race would wait for the winner.
        let mut session = open(agent, ledger, id)?;
        tokio::time::timeout(Duration::from_millis(40), session.outcome())
            .await
            .ok()
            .transpose()?;
    }
    if let Some(mut conversation) = fastrand::choice(ledger.waiting(None, 2).await?.conversations)
        && let Some(Outcome::Review(reviews)) = agent.outcome(conversation.rows())
    {
        match agent
            .decide(
                &mut conversation,
                reviews[0].call,
                Choice::Approve,
                "worker",
            )
            .await
        {
            Err(dryturn::hitl::SessionError::Broken(why)) => anyhow::bail!(why),
            _ => return Ok(true),
        }
    }
    Ok(runnable.is_some())
}

/// A store, and how many points around its commits are left until this process kills itself.
struct Mortal(Arc<dyn Store>, AtomicUsize);

impl Mortal {
    async fn around<T>(&self, commit: impl Future<Output = T>) -> T {
        let point = || {
            if self.1.fetch_sub(1, Ordering::SeqCst) == 1 {
                let _ = rustix::process::kill_process(
                    rustix::process::getpid(),
                    rustix::process::Signal::KILL,
                );
            }
        };
        point();
        let committed = commit.await;
        point();
        committed
    }
}

#[async_trait]
impl Store for Mortal {
    fn dialect(&self) -> Dialect {
        self.0.dialect()
    }

    async fn load(&self, conversation: &str, from: Cursor) -> Result<Rows, LedgerError> {
        self.0.load(conversation, from).await
    }

    async fn commit(&self, change: Change) -> Result<(), LedgerError> {
        self.around(self.0.commit(change)).await
    }

    async fn transact(&self, change: Change, work: Work) -> Result<WorkResult, LedgerError> {
        self.around(self.0.transact(change, work)).await
    }

    async fn work(&self, work: Work) -> Result<WorkResult, LedgerError> {
        self.0.work(work).await
    }

    async fn search(&self, search: Search) -> Result<Vec<OpenTurn>, LedgerError> {
        self.0.search(search).await
    }
}
