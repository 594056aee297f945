//! Committing changes and work.

use std::sync::Weak;

use rusqlite::ErrorCode;
use serde_json::Value;

use super::database::Database;
use super::guard::WorkMode;
use crate::error::Result;
use crate::work::Job;
use crate::{Change, LedgerError, Work, WorkResult};

/// Longer SQL is not tried on the runtime's own thread.
const MAX_INLINE_SQL_BYTES: usize = 4096;

pub(super) struct Write {
    pub(super) change: Option<Change>,
    pub(super) work: Option<Work>,
    /// Alive for as long as someone awaits the commit.
    pub(super) caller: Weak<()>,
}

impl Write {
    /// How its transaction begins. A query alone need not wait for another process's write lock.
    fn begin(&self) -> &'static str {
        let job = self.work.as_ref().map(|work| &work.job);
        if self.change.is_none() && matches!(job, Some(Job::Query(_))) {
            "BEGIN"
        } else {
            "BEGIN IMMEDIATE"
        }
    }
}

/// Why a transaction did not commit.
enum Abort {
    Ledger(LedgerError),
    /// The application's work took the whole transaction down with it.
    Work(String),
}

impl From<rusqlite::Error> for Abort {
    fn from(error: rusqlite::Error) -> Self {
        // The ledger's own keys are guarded by the revision, so this is a deferred constraint.
        if error.sqlite_error_code() == Some(ErrorCode::ConstraintViolation) {
            Self::Work(error.to_string())
        } else {
            Self::Ledger(error.into())
        }
    }
}

/// Commits the writes in one transaction. If that fails each gets its own, so that none suffers
/// for another.
pub(super) fn all(database: &Database, writes: &mut [Write]) -> Vec<Result<WorkResult>> {
    let is_script = |write: &Write| write.work.as_ref().is_some_and(Work::is_script);
    if writes.len() > 1 && !writes.iter().any(is_script) {
        let together = || {
            writes
                .iter()
                .map(|write| attempt(database, write, WorkMode::Nested))
                .collect()
        };
        if let Ok(results) = database.transaction("BEGIN IMMEDIATE", together) {
            return results;
        }
    }
    writes
        .iter_mut()
        .map(|write| one(database, write))
        .collect()
}

/// Commits a write if that takes no time. Otherwise nothing is changed, and the result is `None`.
pub(super) fn at_once(database: &Database, write: &Write) -> Option<Result<WorkResult>> {
    let short = match write.work.as_ref().map(|work| &work.job) {
        Some(Job::Bodies { .. }) => false,
        Some(Job::Statements { sql, .. } | Job::Query(sql) | Job::Script(sql)) => {
            sql.len() <= MAX_INLINE_SQL_BYTES
        }
        Some(Job::Done(_)) | None => true,
    };
    if !short {
        return None;
    }
    let inline = || match attempt(database, write, WorkMode::Inline)? {
        // It may have failed only for want of time.
        Ok(Err(why)) => Err(Abort::Work(why)),
        done => Ok(done),
    };
    database.transaction(write.begin(), inline).ok()
}

/// Commits one write in a transaction of its own.
fn one(database: &Database, write: &mut Write) -> Result<WorkResult> {
    if let Some(work) = &write.work
        && work.is_script()
    {
        return run_script(database, work, &write.caller);
    }
    let nested = || attempt(database, write, WorkMode::Nested);
    let why = match database.transaction(write.begin(), nested) {
        Ok(result) => return result,
        Err(Abort::Ledger(error)) => return Err(error),
        Err(Abort::Work(why)) => why,
    };
    if write.work.is_none() {
        return Err(LedgerError::Database(why));
    }
    // The work took the change down with it. Commit the change alone, with the work's failure.
    write.work = None;
    let failed = Err(why);
    if let Some(change) = &mut write.change {
        change.settle(&failed);
    }
    one(database, write).map(|_| failed)
}

/// Runs a script outside any transaction of ours, since it may have its own.
fn run_script(database: &Database, script: &Work, caller: &Weak<()>) -> Result<WorkResult> {
    let connection = &database.connection;
    let result = database
        .guard
        .run(connection, script, WorkMode::Script, caller);
    let left_open = !connection.is_autocommit();
    database.roll_back()?;
    if left_open && result.is_ok() {
        return Ok(Err(
            "it began a transaction and did not commit it".to_owned()
        ));
    }
    Ok(result)
}

/// Adds one write to the open transaction. The inner error is one that leaves that untouched.
fn attempt(
    database: &Database,
    write: &Write,
    mode: WorkMode,
) -> Result<Result<WorkResult>, Abort> {
    let abandoned = || LedgerError::Database("nobody was waiting for the commit".to_owned());
    let connection = &database.connection;
    if write.caller.strong_count() == 0 {
        return Ok(Err(abandoned()));
    }
    if let Some(change) = &write.change
        && !database.swap(&change.swap())?
    {
        return Ok(Err(LedgerError::Conflict));
    }
    let Some(work) = &write.work else {
        if let Some(change) = &write.change {
            insert_rows(database, change)?;
        }
        return Ok(Ok(Ok(Value::Null)));
    };
    database.run("SAVEPOINT dryturn_work")?;
    let result = database.guard.run(connection, work, mode, &write.caller);
    if write.caller.strong_count() == 0 {
        return Err(Abort::Ledger(abandoned()));
    }
    if connection.is_autocommit() {
        let why = result
            .err()
            .unwrap_or_else(|| "its transaction was rolled back".to_owned());
        return Err(Abort::Work(why));
    }
    if result.is_err() {
        database.run("ROLLBACK TO dryturn_work")?;
    }
    database.run("RELEASE dryturn_work")?;
    if let Some(mut change) = write.change.clone() {
        change.settle(&result);
        insert_rows(database, &change)?;
    }
    Ok(Ok(result))
}

fn insert_rows(database: &Database, change: &Change) -> rusqlite::Result<()> {
    for statement in change.inserts() {
        database.execute(&statement)?;
    }
    Ok(())
}
