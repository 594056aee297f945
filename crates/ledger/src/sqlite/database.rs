//! One connection: opening it, its schema, and its transactions.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, Row};

use super::guard::Guard;
use crate::LedgerError;
use crate::error::Result;
use crate::sql::{READ_VERSION, Version};

const ROW_TABLES: [&str; 6] = [
    "conversations",
    "turns",
    "steps",
    "invocations",
    "executions",
    "decisions",
];
const DURABLE: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON";
const LOCK_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Durable,
    Unsynced,
    ReadOnly,
}

pub(super) struct Database {
    pub(super) connection: Connection,
    pub(super) guard: Arc<Guard>,
    /// Whether it was opened without a migration, which another process may make at any time.
    pub(super) is_read_only: bool,
}

impl Database {
    pub(super) fn in_memory() -> Result<Self> {
        let database = Self::new(Connection::open_in_memory()?)?;
        database.migrate()?;
        Ok(database)
    }

    pub(super) fn open(path: &Path, access: Access) -> Result<Self> {
        Self::open_file(path, access).map_err(|error| error.opening(path.display().to_string()))
    }

    fn open_file(path: &Path, access: Access) -> Result<Self> {
        let mode = match access {
            Access::ReadOnly => OpenFlags::SQLITE_OPEN_READ_ONLY,
            _ => OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE,
        };
        let database = Self::new(Connection::open_with_flags(
            path,
            mode | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?)?;
        database.connection.busy_timeout(LOCK_WAIT)?;
        // Looked at before anything is written, so that a file which is refused stays as it was.
        let version = database.version()?;
        match access {
            Access::ReadOnly => {
                version.require_a_ledger()?;
                return Ok(database);
            }
            Access::Unsynced => database
                .connection
                .execute_batch("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")?,
            Access::Durable => database.make_durable()?,
        }
        if version != Version::NEWEST {
            database.migrate()?;
        }
        Ok(database)
    }

    fn new(mut connection: Connection) -> Result<Self> {
        connection.set_prepared_statement_cache_capacity(64);
        let guard = Guard::install(&mut connection)?;
        let is_read_only = connection.is_readonly("main")?;
        Ok(Self {
            connection,
            guard,
            is_read_only,
        })
    }

    fn make_durable(&self) -> Result<()> {
        // The switch to WAL does not use the busy handler when two processes try it at once.
        let deadline = Instant::now() + LOCK_WAIT;
        while let Err(error) = self.connection.execute_batch(DURABLE) {
            let busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
            if !busy || Instant::now() >= deadline {
                return Err(error.into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(())
    }

    /// The version of the ledger's tables. It is an error if this release cannot read them.
    pub(super) fn version(&self) -> Result<Version> {
        let find = "SELECT 1 FROM sqlite_schema WHERE name = 'dryturn_schema'";
        if !self.connection.prepare(find)?.exists([])? {
            return Ok(Version::NONE);
        }
        let found = self
            .connection
            .query_one(READ_VERSION, [], |row| row.get(0))?;
        Version::accept(found)
    }

    /// Creates the ledger's tables, or brings them to the newest version, in one transaction.
    fn migrate(&self) -> Result<()> {
        self.transaction("BEGIN IMMEDIATE", || {
            // Read under the lock, since another process may have been first.
            let version = self.version()?;
            let Some(script) = version.migration() else {
                return Ok(());
            };
            let migrated = self.connection.execute_batch(&script);
            migrated.map_err(|error| version.not_migrated(error))
        })
    }

    pub(super) fn run(&self, sql: &str) -> rusqlite::Result<()> {
        self.connection.prepare_cached(sql)?.execute([]).map(drop)
    }

    /// Runs `body` after `begin`, and commits only if it succeeds.
    pub(super) fn transaction<T, E: From<rusqlite::Error>>(
        &self,
        begin: &str,
        body: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.run(begin)?;
        let outcome = body().and_then(|value| {
            self.run("COMMIT")?;
            Ok(value)
        });
        self.roll_back()?;
        outcome
    }

    /// Ends the open transaction, if there is one.
    pub(super) fn roll_back(&self) -> rusqlite::Result<()> {
        if self.connection.is_autocommit() {
            Ok(())
        } else {
            self.run("ROLLBACK")
        }
    }

    pub(super) fn copy_to(&self, path: &Path) -> Result<()> {
        let path = path
            .to_str()
            .ok_or_else(|| LedgerError::Database(format!("{} is not UTF-8", path.display())))?;
        Ok(self.connection.execute("VACUUM INTO ?", [path]).map(drop)?)
    }

    /// Gives `take` the first `most` rows of each of the application's tables.
    pub(super) fn read_tables(
        &self,
        most: usize,
        mut take: impl FnMut(&str, &Row<'_>),
    ) -> rusqlite::Result<()> {
        let mut tables = self.connection.prepare_cached(
            "SELECT name, format('SELECT * FROM \"%w\" LIMIT %d', name, ?) FROM sqlite_schema
             WHERE type = 'table' AND name NOT GLOB 'dryturn_*' AND name NOT GLOB 'sqlite_*'",
        )?;
        let mut tables = tables.query([most as i64])?;
        while let Some(table) = tables.next()? {
            let name = table.get_ref(0)?.as_str()?;
            let mut select = self
                .connection
                .prepare_cached(table.get_ref(1)?.as_str()?)?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                take(name, row);
            }
        }
        Ok(())
    }

    /// Removes every row and all of the application's tables, and says whether that left no trace.
    pub(super) fn reset(&self) -> bool {
        let empty = || -> rusqlite::Result<()> {
            let drops: Vec<String> = self
                .connection
                .prepare_cached(
                    "SELECT format('DROP %s \"%w\"', type, name) FROM sqlite_schema
                     WHERE type IN ('table', 'view') AND name NOT GLOB 'dryturn_*' AND name NOT GLOB 'sqlite_*'
                     ORDER BY rowid DESC",
                )?
                .query_map([], |row| row.get(0))?
                .collect::<Result<_, _>>()?;
            for table in ROW_TABLES {
                self.run(&format!("DELETE FROM dryturn_{table}"))?;
            }
            for statement in &drops {
                self.connection.execute_batch(statement)?;
            }
            Ok(())
        };
        !self.guard.saw_settings_change() && self.transaction("BEGIN", empty).is_ok()
    }
}
