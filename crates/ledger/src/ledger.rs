//! The ledger as a whole: its settings, and questions across conversations.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use dryturn_trajectory::{Timestamp, TurnState};

use crate::error::Result;
use crate::work::Job;
use crate::{
    Clock, Conversation, LedgerError, Listing, OpenTurn, Search, SqliteStore, Store, TurnRow, Work,
    WorkResult,
};

/// A store with a clock and deadlines. Clones share the store.
///
/// ```
/// use dryturn_ledger::Ledger;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let folder = tempfile::tempdir()?;
/// # let file = folder.path().join("ledger.db");
/// let web_server = Ledger::open(&file).await?;
/// web_server.conversation("ticket-7").begin_turn("Please refund me.").await?;
///
/// let worker = Ledger::open(&file).await?;
/// assert_eq!(worker.runnable(10).await?, ["ticket-7"]);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Ledger {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) clock: Arc<dyn Clock>,
    keys: Arc<dyn Fn() -> String + Send + Sync>,
    pub(crate) lease: Duration,
    pub(crate) expiry: Duration,
    allows_secrets: bool,
}

/// A page of conversations that wait for a person.
#[non_exhaustive]
pub struct Page {
    /// The conversations, loaded, with the nearest deadline first. Doubts and used-up budgets have
    /// none, and come last.
    pub conversations: Vec<Conversation>,
    /// What to pass for the next page, if there may be one.
    pub next: Option<OpenTurn>,
}

impl Ledger {
    /// A ledger on any store, with the system's clock, leases of 30 seconds and 7 days to decide.
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            store,
            clock: Arc::new(Timestamp::now),
            keys: Arc::new(|| uuid::Uuid::new_v4().to_string()),
            lease: Duration::from_secs(30),
            expiry: Duration::from_secs(7 * 24 * 60 * 60),
            allows_secrets: false,
        }
    }

    /// Opens or creates a ledger in a SQLite file, safe against power loss. The file may hold the
    /// application's tables too.
    pub async fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::new(Arc::new(SqliteStore::open(path).await?)))
    }

    /// A ledger that lasts as long as the process.
    pub fn in_memory() -> Result<Self> {
        Ok(Self::new(Arc::new(SqliteStore::in_memory()?)))
    }

    /// Replaces the store, and keeps the settings.
    #[must_use]
    pub fn with_store(self, store: Arc<dyn Store>) -> Self {
        Self { store, ..self }
    }

    /// Replaces the clock.
    #[must_use]
    pub fn with_clock(self, clock: Arc<dyn Clock>) -> Self {
        Self { clock, ..self }
    }

    /// Replaces the random source of conversations' keys, from which idempotency keys are made.
    /// It must not give one key twice for the same id, or a deleted conversation is taken for a new one.
    #[must_use]
    pub fn with_keys(self, keys: impl Fn() -> String + Send + Sync + 'static) -> Self {
        Self {
            keys: Arc::new(keys),
            ..self
        }
    }

    /// Sets how long a silent worker keeps its turn.
    #[must_use]
    pub fn with_lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }

    /// Sets how long a review or a question may wait.
    #[must_use]
    pub fn with_expiry(self, expiry: Duration) -> Self {
        Self { expiry, ..self }
    }

    /// Lets agents store secrets in it, which they otherwise remove. This is for a throwaway ledger
    /// that checks must read as it really was.
    #[must_use]
    pub fn with_secrets_allowed(self) -> Self {
        Self {
            allows_secrets: true,
            ..self
        }
    }

    /// Whether agents may store secrets in it.
    pub fn allows_secrets(&self) -> bool {
        self.allows_secrets
    }

    /// A handle on the conversation with this id, which exists once it has a turn.
    pub fn conversation(&self, id: impl Into<Arc<str>>) -> Conversation {
        Conversation::new(self.clone(), id.into())
    }

    /// Does `work` on the application's own tables, in a transaction of its own.
    pub async fn work(&self, work: Work) -> Result<WorkResult> {
        match &work.job {
            Job::Done(result) if !work.undone => Ok(work.edited(result.clone())),
            _ => self.store.work(work).await,
        }
    }

    /// Up to `limit` conversations that wait for a person. A page costs the same however many do.
    pub async fn waiting(&self, after: Option<OpenTurn>, limit: usize) -> Result<Page> {
        let is_parked = |turn: &TurnRow| turn.state == TurnState::Parked;
        self.page(Listing::Parked, is_parked, after, limit).await
    }

    /// Up to `limit` conversations whose turn failed on a model outage, and can be
    /// [resumed](Conversation::resume).
    pub async fn resumable(&self, after: Option<OpenTurn>, limit: usize) -> Result<Page> {
        self.page(Listing::Resumable, TurnRow::can_resume, after, limit)
            .await
    }

    /// A page of `listing`, without the turns that no longer `belong` in it once they are loaded.
    async fn page(
        &self,
        listing: Listing,
        belong: fn(&TurnRow) -> bool,
        after: Option<OpenTurn>,
        limit: usize,
    ) -> Result<Page> {
        let found = self
            .store
            .search(Search {
                listing,
                due_by: Timestamp::NEVER,
                after,
                limit,
            })
            .await?;
        let mut conversations = Vec::with_capacity(found.len());
        for turn in &found {
            let mut conversation = self.conversation(turn.conversation.as_str());
            if conversation.refresh().await?.turn().is_some_and(belong) {
                conversations.push(conversation);
            }
        }
        Ok(Page {
            conversations,
            next: found.last().filter(|_| found.len() == limit).cloned(),
        })
    }

    /// The ids of up to `limit` conversations that need a worker: queued, or left by one that died.
    pub async fn runnable(&self, limit: usize) -> Result<Vec<String>> {
        let found = self
            .store
            .search(Search {
                listing: Listing::Runnable,
                due_by: self.now(),
                after: None,
                limit,
            })
            .await?;
        Ok(found.into_iter().map(|turn| turn.conversation).collect())
    }

    /// Fails every turn that is parked past its deadline, and says how many there were.
    pub async fn expire(&self) -> Result<usize> {
        let mut expired = 0;
        let mut after = None;
        loop {
            let mut found = self
                .store
                .search(Search {
                    listing: Listing::Parked,
                    due_by: self.now(),
                    after,
                    limit: 256,
                })
                .await?;
            for turn in &found {
                let mut conversation = self.conversation(turn.conversation.as_str());
                match conversation.expire().await {
                    Ok(true) => expired += 1,
                    Ok(false) | Err(LedgerError::NoSuchConversation(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            after = found.pop();
            if after.is_none() {
                return Ok(expired);
            }
        }
    }

    /// Which database it is in.
    pub fn dialect(&self) -> crate::Dialect {
        self.store.dialect()
    }

    /// How long a silent worker keeps its turn.
    pub fn lease(&self) -> Duration {
        self.lease
    }

    /// The time by the ledger's clock.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub(crate) fn new_key(&self) -> String {
        (self.keys)()
    }
}
