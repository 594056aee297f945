//! A deletion, as statements.

use super::{Statement, int, text};
use crate::Deletion;

/// This waits for whoever is adding a turn, so the next statement sees that turn.
const HEADER: &str = "DELETE FROM dryturn_conversations WHERE id = $1 AND key = $2";
const LAST_TURN: &str = "DELETE FROM dryturn_turns
    WHERE conversation = $1 AND position = $2 AND revision = $3
    AND NOT EXISTS (SELECT 1 FROM dryturn_turns WHERE conversation = $1 AND position > $2)";
const OTHER_ROWS: [&str; 5] = [
    "DELETE FROM dryturn_turns WHERE conversation = $1",
    "DELETE FROM dryturn_steps WHERE conversation = $1",
    "DELETE FROM dryturn_invocations WHERE conversation = $1",
    "DELETE FROM dryturn_executions WHERE conversation = $1",
    "DELETE FROM dryturn_decisions WHERE conversation = $1",
];

impl Deletion {
    /// Its compare-and-swap. Each statement removes one row, or none on a conflict.
    pub(crate) fn swap(&self) -> Vec<Statement<'_>> {
        let id = || text(&self.conversation);
        vec![
            Statement {
                sql: HEADER,
                values: vec![id(), text(&self.key)],
            },
            Statement {
                sql: LAST_TURN,
                values: vec![id(), int(self.turn), int(self.revision)],
            },
        ]
    }

    /// All the rest, to be run once the swap has succeeded.
    pub(crate) fn deletes(&self) -> Vec<Statement<'_>> {
        let statement = |sql| Statement {
            sql,
            values: vec![text(&self.conversation)],
        };
        OTHER_ROWS.map(statement).into()
    }
}
