//! Finding out which tables some SQL uses, without running it.

use std::collections::BTreeSet;

use rusqlite::hooks::AuthAction;

use super::database::Database;
use super::statements;
use crate::defect::{Defect, WorkError};

/// The tables that some SQL uses, with those that it reaches through views and triggers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TablesUsed {
    /// Those that it reads. SQLite leaves out one that is used only through `JOIN … USING`.
    pub read: BTreeSet<String>,
    /// Those in which it may insert, update or delete rows.
    pub written: BTreeSet<String>,
}

impl TablesUsed {
    pub(super) fn by(sql: &str, database: &Database) -> Result<Option<Self>, Defect> {
        let prepare = || statements::prepare_each(&database.connection, sql);
        let (prepared, used) = database.guard.noting_tables(prepare);
        match prepared {
            // A later statement may need what an earlier one would have made.
            _ if used.changes_the_schema() => Ok(None),
            Ok(()) => Ok(Some(used)),
            Err(WorkError::Defect(defect)) => Err(defect),
            Err(WorkError::Failed(_)) => Ok(None),
        }
    }

    fn changes_the_schema(&self) -> bool {
        self.written.iter().any(|name| name.starts_with("sqlite_"))
    }

    /// Adds what SQLite's authorizer was asked about.
    pub(super) fn note(&mut self, action: &AuthAction<'_>) {
        match *action {
            AuthAction::Read { table_name, .. } => {
                self.read.insert(table_name.to_owned());
            }
            AuthAction::Insert { table_name }
            | AuthAction::Update { table_name, .. }
            | AuthAction::Delete { table_name } => {
                self.written.insert(table_name.to_owned());
            }
            _ => {}
        }
    }
}
