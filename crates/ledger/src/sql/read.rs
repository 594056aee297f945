//! Queries, and the rows that their results stand for.

use dryturn_messages::{Arguments, ToolCall};
use dryturn_trajectory::{Decision, Timestamp};
use serde::de::DeserializeOwned;

use super::{Statement, Version, int, text};
use crate::error::Result;
use crate::{Cursor, Execution, Header, Invocation, OpenTurn, Rows, Search, StepRow, TurnRow};

const HEADER: &str = "SELECT key, metadata FROM dryturn_conversations WHERE id = $1";
const TURNS: &str = "SELECT position, input, started_at, first_step, state, due, holder, canceling,
        revision, worked, over_budget, superseded
    FROM dryturn_turns WHERE conversation = $1 AND position >= $2 ORDER BY position";
const STEPS: &str = "SELECT position, turn, reply, parent
    FROM dryturn_steps WHERE conversation = $1 AND position >= $2 ORDER BY position";
// For version 1, with the values that a migration would give to the columns that it lacks.
const TURNS_1: &str =
    "SELECT position, input, started_at, first_step, state, due, holder, canceling,
        revision, CAST(0 AS BIGINT), CAST(NULL AS TEXT), CAST(0 AS BIGINT)
    FROM dryturn_turns WHERE conversation = $1 AND position >= $2 ORDER BY position";
const STEPS_1: &str = "SELECT position, turn, reply, CAST(NULL AS BIGINT)
    FROM dryturn_steps WHERE conversation = $1 AND position >= $2 ORDER BY position";
const INVOCATIONS: &str =
    "SELECT position, step, call_id, tool, arguments, edited, effect, state, result
    FROM dryturn_invocations WHERE conversation = $1 AND position >= $2 ORDER BY position";
const EXECUTIONS: &str = "SELECT invocation, started_at, ending
    FROM dryturn_executions WHERE conversation = $1 AND invocation >= $2
    ORDER BY invocation, attempt";
const DECISIONS: &str = "SELECT choice, turn, invocation, decided_by, decided_at
    FROM dryturn_decisions WHERE conversation = $1 AND position >= $2 ORDER BY position";
const OPEN_TURNS: &str = "SELECT due, conversation FROM dryturn_turns
    WHERE parked = $1 AND (due, conversation) > ($2, $3) AND due <= $4
    ORDER BY due, conversation LIMIT $5";

/// One row of a result.
pub(crate) trait Columns {
    fn int(&self, column: usize) -> Result<Option<i64>>;
    fn text(&self, column: usize) -> Result<Option<&str>>;
}

impl dyn Columns + '_ {
    fn number<T: TryFrom<i64>>(&self, column: usize) -> Result<T> {
        self.int(column)?
            .and_then(|number| number.try_into().ok())
            .ok_or_else(Rows::damaged)
    }

    fn position_or_null(&self, column: usize) -> Result<Option<usize>> {
        self.int(column)?.map(|_| self.number(column)).transpose()
    }

    fn string(&self, column: usize) -> Result<String> {
        self.text(column)?
            .map(str::to_owned)
            .ok_or_else(Rows::damaged)
    }

    fn json_or_null<T: DeserializeOwned>(&self, column: usize) -> Result<Option<T>> {
        self.text(column)?
            .map(serde_json::from_str)
            .transpose()
            .map_err(|_| Rows::damaged())
    }

    fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        self.json_or_null(column)?.ok_or_else(Rows::damaged)
    }
}

/// Adds a row of a result to the rows that are being loaded.
pub(crate) type Take = fn(&mut Rows, &dyn Columns) -> Result<()>;

/// The queries that load a conversation, in the order in which their results must be taken.
pub(crate) fn load(id: &str, from: Cursor, version: Version) -> [(Statement<'_>, Take); 6] {
    let (turns, steps) = match version {
        Version::FIRST => (TURNS_1, STEPS_1),
        _ => (TURNS, STEPS),
    };
    let by_id = |sql| Statement {
        sql,
        values: vec![text(id)],
    };
    let starting_at = |sql, first: usize| Statement {
        sql,
        values: vec![text(id), int(first)],
    };
    [
        (by_id(HEADER), header),
        (starting_at(turns, from.turn), turn),
        (starting_at(steps, from.step), step),
        (starting_at(INVOCATIONS, from.invocation), invocation),
        (starting_at(EXECUTIONS, from.invocation), execution),
        (starting_at(DECISIONS, from.decision), decision),
    ]
}

fn header(rows: &mut Rows, row: &dyn Columns) -> Result<()> {
    rows.header = Some(Header {
        key: row.string(0)?,
        metadata: row.json(1)?,
    });
    Ok(())
}

fn turn(rows: &mut Rows, row: &dyn Columns) -> Result<()> {
    rows.turns.push(TurnRow {
        index: row.number(0)?,
        input: row.json(1)?,
        started_at: Timestamp(row.number(2)?),
        first_step: row.number(3)?,
        state: row.json(4)?,
        due: Timestamp(row.number(5)?),
        holder: row.text(6)?.map(str::to_owned),
        canceling: row.int(7)? == Some(1),
        revision: row.number(8)?,
        worked_ms: row.number(9)?,
        over_budget: row.json_or_null(10)?,
        superseded: row.int(11)? == Some(1),
    });
    Ok(())
}

fn step(rows: &mut Rows, row: &dyn Columns) -> Result<()> {
    rows.steps.push(StepRow {
        index: row.number(0)?,
        turn: row.number(1)?,
        reply: row.json(2)?,
        parent: row.position_or_null(3)?,
    });
    Ok(())
}

fn invocation(rows: &mut Rows, row: &dyn Columns) -> Result<()> {
    rows.invocations.push(Invocation {
        index: row.number(0)?,
        step: row.number(1)?,
        call: ToolCall::new(
            row.json::<String>(2)?,
            row.json::<String>(3)?,
            row.json::<Arguments>(4)?,
        ),
        edited: row.json_or_null(5)?,
        effect: row.json(6)?,
        state: row.json(7)?,
        result: row.json_or_null(8)?,
        executions: Vec::new(),
    });
    Ok(())
}

fn execution(rows: &mut Rows, row: &dyn Columns) -> Result<()> {
    let position = rows
        .invocations
        .binary_search_by_key(&row.number(0)?, |call| call.index)
        .map_err(|_| Rows::damaged())?;
    rows.invocations[position].executions.push(Execution {
        started_at: Timestamp(row.number(1)?),
        ending: row.json_or_null(2)?,
    });
    Ok(())
}

fn decision(rows: &mut Rows, row: &dyn Columns) -> Result<()> {
    rows.decisions.push(Decision {
        choice: row.json(0)?,
        turn: row.number(1)?,
        call: row.position_or_null(2)?,
        by: row.json(3)?,
        at: Timestamp(row.number(4)?),
    });
    Ok(())
}

impl Search {
    pub(crate) fn query(&self) -> Statement<'_> {
        let (due, id) = match &self.after {
            Some(after) => (after.due.0, after.conversation.as_str()),
            None => (i64::MIN, ""),
        };
        Statement {
            sql: OPEN_TURNS,
            values: vec![
                int(self.listing as i64),
                int(due),
                text(id),
                int(self.due_by.0),
                int(self.limit),
            ],
        }
    }
}

pub(crate) fn open_turn(row: &dyn Columns) -> Result<OpenTurn> {
    Ok(OpenTurn {
        due: Timestamp(row.number(0)?),
        conversation: row.string(1)?,
    })
}
