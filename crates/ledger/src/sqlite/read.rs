//! Loading rows.

use dryturn_messages::ToolCall;
use dryturn_trajectory::{Decision, Timestamp};
use rusqlite::{Connection, Params, Row, params};
use serde::de::DeserializeOwned;

use super::Json;
use crate::error::Result;
use crate::{Cursor, Execution, Header, Invocation, OpenTurn, Rows, Search, StepRow, TurnRow};

fn select<T>(
    connection: &Connection,
    sql: &str,
    values: impl Params,
    read: fn(&Row<'_>) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    Ok(connection.prepare_cached(sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
}

fn json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    row.get(column).map(|Json(value)| value)
}

fn json_or_null<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<T>> {
    Ok(row.get::<_, Option<_>>(column)?.map(|Json(value)| value))
}

pub(super) fn rows(connection: &Connection, id: &str, from: Cursor) -> Result<Rows> {
    let header = |row: &Row<'_>| Ok(Header { key: row.get(0)?, metadata: json(row, 1)? });
    let header = select(
        connection,
        "SELECT key, metadata FROM dryturn_conversations WHERE id = ?",
        [id],
        header,
    )?
    .pop();
    if header.is_none() {
        return Ok(Rows::default());
    }
    Ok(Rows {
        header,
        turns: turns(connection, id, from.turn)?,
        steps: steps(connection, id, from.step)?,
        invocations: invocations(connection, id, from.invocation)?,
        decisions: decisions(connection, id, from.decision)?,
    })
}

fn turns(connection: &Connection, id: &str, from: usize) -> Result<Vec<TurnRow>> {
    let sql =
        "SELECT position, input, started_at, first_step, state, due, holder, canceling, revision
               FROM dryturn_turns WHERE conversation = ? AND position >= ? ORDER BY position";
    select(connection, sql, params![id, from], |row| {
        Ok(TurnRow {
            index: row.get(0)?,
            input: row.get(1)?,
            started_at: Timestamp(row.get(2)?),
            first_step: row.get(3)?,
            state: json(row, 4)?,
            due: Timestamp(row.get(5)?),
            holder: row.get(6)?,
            canceling: row.get(7)?,
            revision: row.get(8)?,
        })
    })
}

fn steps(connection: &Connection, id: &str, from: usize) -> Result<Vec<StepRow>> {
    let sql = "SELECT position, turn, reply FROM dryturn_steps WHERE conversation = ? AND position >= ? ORDER BY position";
    select(connection, sql, params![id, from], |row| {
        Ok(StepRow { index: row.get(0)?, turn: row.get(1)?, reply: json(row, 2)? })
    })
}

fn invocations(connection: &Connection, id: &str, from: usize) -> Result<Vec<Invocation>> {
    let sql = "SELECT position, step, call_id, tool, arguments, edited, effect, state, result
               FROM dryturn_invocations WHERE conversation = ? AND position >= ? ORDER BY position";
    let mut invocations = select(connection, sql, params![id, from], |row| {
        Ok(Invocation {
            index: row.get(0)?,
            step: row.get(1)?,
            call: ToolCall { id: row.get(2)?, name: row.get(3)?, arguments: json(row, 4)? },
            edited: json_or_null(row, 5)?,
            effect: json(row, 6)?,
            state: json(row, 7)?,
            result: json_or_null(row, 8)?,
            executions: Vec::new(),
        })
    })?;
    let sql = "SELECT invocation - ?2, started_at, ending FROM dryturn_executions
               WHERE conversation = ?1 AND invocation >= ?2 ORDER BY invocation, attempt";
    let executions = select(connection, sql, params![id, from], |row| {
        Ok((
            row.get::<_, usize>(0)?,
            Execution { started_at: Timestamp(row.get(1)?), ending: json_or_null(row, 2)? },
        ))
    })?;
    for (offset, execution) in executions {
        invocations.get_mut(offset).ok_or_else(Rows::damaged)?.executions.push(execution);
    }
    Ok(invocations)
}

fn decisions(connection: &Connection, id: &str, from: usize) -> Result<Vec<Decision>> {
    let sql = "SELECT choice, turn, invocation, decided_by, decided_at
               FROM dryturn_decisions WHERE conversation = ? AND position >= ? ORDER BY position";
    select(connection, sql, params![id, from], |row| {
        Ok(Decision {
            choice: json(row, 0)?,
            turn: row.get(1)?,
            call: row.get(2)?,
            by: row.get(3)?,
            at: Timestamp(row.get(4)?),
        })
    })
}

pub(super) fn open_turns(connection: &Connection, search: &Search) -> Result<Vec<OpenTurn>> {
    let sql = "SELECT due, conversation FROM dryturn_turns
               WHERE parked = ? AND (due, conversation) > (?, ?) AND due <= ? ORDER BY due, conversation LIMIT ?";
    let (due, id) =
        search.after.as_ref().map_or((i64::MIN, ""), |after| (after.due.0, &after.conversation));
    let limit = i64::try_from(search.limit).unwrap_or(i64::MAX);
    select(connection, sql, params![search.parked, due, id, search.due_by.0, limit], |row| {
        Ok(OpenTurn { due: Timestamp(row.get(0)?), conversation: row.get(1)? })
    })
}

pub(super) fn conversations(connection: &Connection) -> Result<Vec<String>> {
    select(connection, "SELECT id FROM dryturn_conversations ORDER BY id", [], |row| row.get(0))
}
