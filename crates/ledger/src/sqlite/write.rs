//! Committing changes and work.

use std::sync::Weak;

use rusqlite::ErrorCode;
use serde_json::Value;

use super::database::Database;
use super::guard::Licence;
use crate::error::Result;
use crate::work::Job;
use crate::{Change, LedgerError, Work, WorkResult};

const BRIEF_SQL_BYTES: usize = 4096;

pub(super) struct Write {
    pub(super) change: Option<Change>,
    pub(super) work: Option<Work>,
    pub(super) caller: Weak<()>,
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
    let is_script = |write: &Write| {
        matches!(
            write.work,
            Some(Work {
                job: Job::Script(_),
                ..
            })
        )
    };
    if writes.len() > 1 && !writes.iter().any(is_script) {
        let together = || {
            writes
                .iter()
                .map(|write| attempt(database, write, Licence::Nested))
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
            sql.len() <= BRIEF_SQL_BYTES
        }
        Some(Job::Done(_)) | None => true,
    };
    let brief = || match attempt(database, write, Licence::Brief)? {
        // It may have failed only for want of time.
        Ok(Err(why)) => Err(Abort::Work(why)),
        done => Ok(done),
    };
    short.then(|| database.transaction("BEGIN IMMEDIATE", brief).ok())?
}

fn one(database: &Database, write: &mut Write) -> Result<WorkResult> {
    if let Some(
        script @ Work {
            job: Job::Script(_),
            ..
        },
    ) = &write.work
    {
        let result =
            database
                .guard
                .run(&database.connection, script, Licence::Script, &write.caller);
        let left_open = !database.connection.is_autocommit();
        database.roll_back()?;
        return Ok(result.and_then(|done| {
            if left_open {
                Err("it began a transaction and did not commit it".to_owned())
            } else {
                Ok(done)
            }
        }));
    }
    match database.transaction("BEGIN IMMEDIATE", || {
        attempt(database, write, Licence::Nested)
    }) {
        Ok(result) => result,
        Err(Abort::Ledger(error)) => Err(error),
        Err(Abort::Work(why)) if write.work.take().is_none() => Err(LedgerError::Database(why)),
        Err(Abort::Work(why)) => {
            let failed = Err(why);
            write
                .change
                .iter_mut()
                .for_each(|change| change.settle(&failed));
            one(database, write).map(|_| failed)
        }
    }
}

/// Adds one write to the open transaction. The inner error is one that leaves that untouched.
fn attempt(
    database: &Database,
    write: &Write,
    licence: Licence,
) -> Result<Result<WorkResult>, Abort> {
    let abandoned = || LedgerError::Database("nobody was waiting for the commit".to_owned());
    let connection = &database.connection;
    if write.caller.strong_count() == 0 {
        return Ok(Err(abandoned()));
    }
    if let Some(change) = &write.change
        && database.execute(&change.swap())? != 1
    {
        return Ok(Err(LedgerError::Conflict));
    }
    let Some(work) = &write.work else {
        write
            .change
            .iter()
            .try_for_each(|change| insert_rows(database, change))?;
        return Ok(Ok(Ok(Value::Null)));
    };
    database.run("SAVEPOINT dryturn_work")?;
    let result = database.guard.run(connection, work, licence, &write.caller);
    if write.caller.strong_count() == 0 {
        return Err(Abort::Ledger(abandoned()));
    }
    if connection.is_autocommit() {
        return Err(Abort::Work(
            result
                .err()
                .unwrap_or_else(|| "its transaction was rolled back".to_owned()),
        ));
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
    change
        .inserts()
        .iter()
        .try_for_each(|statement| database.execute(statement).map(drop))
}
