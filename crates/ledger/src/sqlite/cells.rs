//! The shared statements, on a SQLite connection.

use rusqlite::{Params, Row, ToSql, params_from_iter};

use super::database::Database;
use crate::error::Result;
use crate::sql::read::{self, Columns};
use crate::sql::{Cell, Statement, Version};
use crate::{Cursor, Deletion, LedgerError, Rows};

/// `Cell` does not implement `ToSql`, whose method differs among the versions of rusqlite that we accept.
fn parameters<'a>(statement: &'a Statement<'_>) -> impl Params + 'a {
    params_from_iter(statement.values.iter().map(|cell| -> &dyn ToSql {
        match cell {
            Cell::Int(number) => number,
            Cell::Text(text) => text,
        }
    }))
}

impl Columns for Row<'_> {
    fn int(&self, column: usize) -> Result<Option<i64>> {
        Ok(self.get(column)?)
    }

    fn text(&self, column: usize) -> Result<Option<&str>> {
        self.get_ref(column)?
            .as_str_or_null()
            .map_err(|_| Rows::damaged())
    }
}

impl From<rusqlite::Error> for LedgerError {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Database(cause.to_string())
    }
}

impl Database {
    /// Runs a statement, and says how many rows it changed.
    pub(super) fn execute(&self, statement: &Statement<'_>) -> rusqlite::Result<usize> {
        self.connection
            .prepare_cached(statement.sql)?
            .execute(parameters(statement))
    }

    /// Runs the statements of a compare-and-swap, and says whether each changed its row.
    pub(super) fn swap(&self, statements: &[Statement<'_>]) -> rusqlite::Result<bool> {
        for statement in statements {
            if self.execute(statement)? != 1 {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn delete(&self, deletion: &Deletion) -> Result<()> {
        self.transaction("BEGIN IMMEDIATE", || {
            if !self.swap(&deletion.swap())? {
                return Err(LedgerError::Conflict);
            }
            for statement in deletion.deletes() {
                self.execute(&statement)?;
            }
            Ok(())
        })
    }

    pub(super) fn select<T>(
        &self,
        query: &Statement<'_>,
        mut take: impl FnMut(&dyn Columns) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.connection
            .prepare_cached(query.sql)?
            .query_and_then(parameters(query), |row| take(row))?
            .collect()
    }

    pub(super) fn load(&self, conversation: &str, from: Cursor) -> Result<Rows> {
        self.transaction("BEGIN", || {
            let version = if self.is_read_only {
                self.version()?
            } else {
                Version::NEWEST
            };
            let mut rows = Rows::default();
            for (query, take) in read::load(conversation, from, version) {
                self.select(&query, |row| take(&mut rows, row))?;
                if rows.header.is_none() {
                    break;
                }
            }
            Ok(rows)
        })
    }
}
