//! The SQLite store.

mod cells;
mod database;
mod guard;
mod queue;
mod statements;
mod tables_used;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;

use crate::error::Result;
use crate::rows::EFFECT_ID_PREFIX;
use crate::sql::{Cell, Statement, read};
use crate::{
    Change, Cursor, Defect, Deletion, Dialect, LedgerError, OpenTurn, Rows, Search, Store, Work,
    WorkResult,
};
use database::{Access, Database};
use queue::{Cost, Queue};
pub use tables_used::TablesUsed;

/// A ledger in SQLite, which is compiled in. Its tables are named `dryturn_*`.
///
/// Anything that can wait runs off the async runtime. Commits that arrive together share one sync,
/// and each is acknowledged only after it.
pub struct SqliteStore {
    queue: Arc<Queue>,
    cost: Cost,
}

impl SqliteStore {
    /// Opens or creates a file, with WAL and `synchronous=FULL`. An older ledger is migrated.
    pub async fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::file(path.as_ref().to_owned(), Access::Durable).await
    }

    /// Opens or creates a file that is never synced: for throwaway runs only.
    pub async fn open_unsynced(path: impl AsRef<Path>) -> Result<Self> {
        Self::file(path.as_ref().to_owned(), Access::Unsynced).await
    }

    /// Opens a file that must already be a ledger, of this version or an older one, and leaves it as it is.
    pub async fn open_read_only(path: impl AsRef<Path>) -> Result<Self> {
        Self::file(path.as_ref().to_owned(), Access::ReadOnly).await
    }

    async fn file(path: PathBuf, access: Access) -> Result<Self> {
        let opening = tokio::task::spawn_blocking(move || Database::open(&path, access));
        let database = opening
            .await
            .map_err(|cause| LedgerError::Database(cause.to_string()))??;
        Ok(Self {
            queue: Queue::new(database),
            cost: Cost::MayWait,
        })
    }

    /// A store that lasts as long as the process.
    pub fn in_memory() -> Result<Self> {
        Ok(Self {
            queue: Queue::new(Database::in_memory()?),
            cost: Cost::Instant,
        })
    }

    /// Empties an in-memory store for its next user, which is far cheaper than making another.
    /// Returns `None` if it cannot be made as good as new.
    pub fn recycled(self) -> Option<Self> {
        if self.cost != Cost::Instant {
            return None;
        }
        let as_new = self.queue.if_idle(Database::reset)?;
        as_new.then_some(self)
    }

    /// Writes a copy of the whole database to a new file.
    pub async fn copy_to(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref().to_owned();
        self.queue
            .alone(Cost::MayWait, move |database| database.copy_to(&path))
            .await
    }

    /// Gives `take` the first `most` rows of each of the application's tables, with the table's name.
    pub async fn read_tables<T: Default + Send + 'static>(
        &self,
        most: usize,
        take: fn(&mut T, &str, &rusqlite::Row<'_>),
    ) -> Result<T> {
        let read = move |database: &Database| {
            let mut taken = T::default();
            database.read_tables(most, |table, row| take(&mut taken, table, row))?;
            Ok(taken)
        };
        self.queue.alone(self.cost, read).await
    }

    /// The tables that the statements in `sql` use, found by preparing them and running none. It is
    /// `None` if that cannot tell: one of them changes the schema, or the database is not to be had.
    pub async fn tables_used_by(&self, sql: &str) -> Result<Option<TablesUsed>, Defect> {
        let sql = sql.to_owned();
        let prepare = move |database: &Database| Ok(TablesUsed::by(&sql, database));
        let prepared = self.queue.alone(self.cost, prepare).await;
        prepared.unwrap_or(Ok(None))
    }

    /// A count that moves whenever work writes a row. There is none for a file, which other processes
    /// may write, or while the store is busy.
    pub fn rows_written(&self) -> Option<u64> {
        if self.cost != Cost::Instant {
            return None;
        }
        self.queue.if_idle(|database| database.guard.rows_written())
    }

    /// The id of every conversation, in order.
    pub async fn conversations(&self) -> Result<Vec<String>> {
        let all = Statement {
            sql: "SELECT id FROM dryturn_conversations WHERE instr(id, $1) <> 1 ORDER BY id",
            values: vec![Cell::Text(Some(EFFECT_ID_PREFIX.into()))],
        };
        self.queue
            .alone(Cost::MayWait, move |database| {
                database.select(&all, |row| Ok(row.text(0)?.unwrap_or_default().to_owned()))
            })
            .await
    }
}

#[async_trait]
impl Store for SqliteStore {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    async fn load(&self, conversation: &str, from: Cursor) -> Result<Rows> {
        let conversation = conversation.to_owned();
        self.queue
            .alone(self.cost, move |database| {
                database.load(&conversation, from)
            })
            .await
    }

    async fn commit(&self, change: Change) -> Result<()> {
        self.queue
            .write(self.cost, Some(change), None)
            .await
            .map(drop)
    }

    async fn transact(&self, change: Change, work: Work) -> Result<WorkResult> {
        self.queue.write(self.cost, Some(change), Some(work)).await
    }

    async fn work(&self, work: Work) -> Result<WorkResult> {
        self.queue.write(self.cost, None, Some(work)).await
    }

    async fn delete(&self, deletion: Deletion) -> Result<()> {
        self.queue
            .alone(Cost::MayWait, move |database| database.delete(&deletion))
            .await
    }

    async fn search(&self, search: Search) -> Result<Vec<OpenTurn>> {
        self.queue
            .alone(self.cost, move |database| {
                database.select(&search.query(), read::open_turn)
            })
            .await
    }
}
