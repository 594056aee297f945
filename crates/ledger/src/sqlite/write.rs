//! Committing changes and work.

use std::sync::Weak;

use rusqlite::{Connection, ErrorCode, params};
use serde_json::Value;

use super::Json;
use super::database::Database;
use super::guard::Licence;
use crate::error::Result;
use crate::work::Job;
use crate::{Change, LedgerError, TurnRow, Work, WorkResult};
use dryturn_trajectory::TurnState;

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
    let is_script = |write: &Write| matches!(write.work, Some(Work { job: Job::Script(_), .. }));
    if writes.len() > 1 && !writes.iter().any(is_script) {
        let together =
            || writes.iter().map(|write| attempt(database, write, Licence::Nested)).collect();
        if let Ok(results) = database.transaction("BEGIN IMMEDIATE", together) {
            return results;
        }
    }
    writes.iter_mut().map(|write| one(database, write)).collect()
}

/// Commits a write if that takes no time. Otherwise nothing is changed, and the result is `None`.
pub(super) fn at_once(database: &Database, write: &Write) -> Option<Result<WorkResult>> {
    let short = match write.work.as_ref().map(|work| &work.job) {
        Some(Job::Sqlite(_)) => false,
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
    if let Some(script @ Work { job: Job::Script(_), .. }) = &write.work {
        let result =
            database.guard.run(&database.connection, script, Licence::Script, &write.caller);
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
    match database.transaction("BEGIN IMMEDIATE", || attempt(database, write, Licence::Nested)) {
        Ok(result) => result,
        Err(Abort::Ledger(error)) => Err(error),
        Err(Abort::Work(why)) if write.work.take().is_none() => Err(LedgerError::Database(why)),
        Err(Abort::Work(why)) => {
            let failed = Err(why);
            write.change.iter_mut().for_each(|change| change.settle(&failed));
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
        && !swap_turn(connection, &change.conversation, &change.turn)?
    {
        return Ok(Err(LedgerError::Conflict));
    }
    let Some(work) = &write.work else {
        write.change.iter().try_for_each(|change| insert_rows(connection, change))?;
        return Ok(Ok(Ok(Value::Null)));
    };
    database.run("SAVEPOINT dryturn_work")?;
    let result = database.guard.run(connection, work, licence, &write.caller);
    if write.caller.strong_count() == 0 {
        return Err(Abort::Ledger(abandoned()));
    }
    if connection.is_autocommit() {
        return Err(Abort::Work(
            result.err().unwrap_or_else(|| "its transaction was rolled back".to_owned()),
        ));
    }
    if result.is_err() {
        database.run("ROLLBACK TO dryturn_work")?;
    }
    database.run("RELEASE dryturn_work")?;
    if let Some(mut change) = write.change.clone() {
        change.settle(&result);
        insert_rows(connection, &change)?;
    }
    Ok(Ok(result))
}

/// The compare-and-swap on which every promise rests.
fn swap_turn(
    connection: &Connection,
    conversation: &str,
    turn: &TurnRow,
) -> rusqlite::Result<bool> {
    let parked = (!turn.state.is_final()).then_some(turn.state == TurnState::Parked);
    let state = Json(&turn.state);
    let moving = params![
        conversation,
        turn.index,
        turn.revision,
        parked,
        turn.due.0,
        turn.holder,
        turn.canceling,
        state
    ];
    let changed = if turn.revision == 1 {
        let sql = "INSERT INTO dryturn_turns
                   (conversation, position, revision, parked, due, holder, canceling, state, started_at, first_step, input)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING";
        connection
            .prepare_cached(sql)?
            .execute(&*[moving, params![turn.started_at.0, turn.first_step, turn.input]].concat())?
    } else {
        let sql = "UPDATE dryturn_turns SET revision = ?3, parked = ?4, due = ?5, holder = ?6, canceling = ?7, state = ?8
                   WHERE conversation = ?1 AND position = ?2 AND revision = ?3 - 1";
        connection.prepare_cached(sql)?.execute(moving)?
    };
    Ok(changed == 1)
}

fn insert_rows(connection: &Connection, change: &Change) -> rusqlite::Result<()> {
    let id = &change.conversation;
    let insert =
        |sql, values: &[&dyn rusqlite::ToSql]| connection.prepare_cached(sql)?.execute(values);
    if let Some(header) = &change.header {
        insert(
            "INSERT INTO dryturn_conversations VALUES (?, ?, ?)",
            params![id, header.key, Json(&header.metadata)],
        )?;
    }
    for step in &change.steps {
        insert(
            "INSERT INTO dryturn_steps VALUES (?, ?, ?, ?)",
            params![id, step.index, step.turn, Json(&step.reply)],
        )?;
    }
    for row in &change.invocations {
        let (call, edited, result) =
            (&row.call, row.edited.as_ref().map(Json), row.result.as_ref().map(Json));
        insert(
            "REPLACE INTO dryturn_invocations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                id,
                row.index,
                row.step,
                call.id,
                call.name,
                Json(&call.arguments),
                edited,
                Json(row.effect),
                Json(&row.state),
                result
            ],
        )?;
        for (attempt, execution) in row.executions.iter().enumerate() {
            insert(
                "REPLACE INTO dryturn_executions VALUES (?, ?, ?, ?, ?)",
                params![id, row.index, attempt, execution.started_at.0, execution.ending.map(Json)],
            )?;
        }
    }
    for (position, decision) in &change.decisions {
        insert(
            "INSERT INTO dryturn_decisions VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![
                id,
                position,
                decision.turn,
                decision.call,
                Json(&decision.choice),
                decision.by,
                decision.at.0
            ],
        )?;
    }
    Ok(())
}
