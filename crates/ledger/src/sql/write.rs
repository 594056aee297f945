//! A change, as statements.

use serde::Serialize;

use super::{Cell, Statement, int, text};
use crate::Change;

const INSERT_TURN: &str = "INSERT INTO dryturn_turns
    (revision, parked, due, holder, canceling, state, worked, over_budget, superseded,
     conversation, position, started_at, first_step, input)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) ON CONFLICT DO NOTHING";
const UPDATE_TURN: &str = "UPDATE dryturn_turns
    SET revision = $1, parked = $2, due = $3, holder = $4, canceling = $5, state = $6,
        worked = $7, over_budget = $8, superseded = $9
    WHERE conversation = $10 AND position = $11 AND revision = $12
    AND EXISTS (SELECT 1 FROM dryturn_conversations WHERE id = $10 AND key = $13)";
/// Changes nothing, but keeps the conversation from being deleted until the transaction ends.
const LOCK_HEADER: &str = "UPDATE dryturn_conversations SET key = key WHERE id = $1 AND key = $2";
const PUT_INVOCATION: &str = "INSERT INTO dryturn_invocations VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
    ON CONFLICT (conversation, position) DO UPDATE
    SET edited = excluded.edited, effect = excluded.effect, state = excluded.state, result = excluded.result";
const PUT_EXECUTION: &str = "INSERT INTO dryturn_executions VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (conversation, invocation, attempt) DO UPDATE SET ending = excluded.ending";

fn json(value: impl Serialize) -> Cell<'static> {
    json_or_null(Some(value))
}

/// Were a value ever to have no JSON, the column's NOT NULL would refuse the change.
fn json_or_null(value: Option<impl Serialize>) -> Cell<'static> {
    Cell::Text(
        value
            .and_then(|value| serde_json::to_string(&value).ok())
            .map(Into::into),
    )
}

impl Change {
    /// The compare-and-swap on which every promise rests. Each statement changes one row, or none
    /// on a conflict. A conflict leaves nothing to undo.
    pub(crate) fn swap(&self) -> Vec<Statement<'_>> {
        let is_later_turn_beginning = self.turn.index > 0 && self.turn.revision == 1;
        if !is_later_turn_beginning {
            return vec![self.put_turn()];
        }
        let lock = Statement {
            sql: LOCK_HEADER,
            values: vec![text(&self.conversation), text(&self.key)],
        };
        vec![lock, self.put_turn()]
    }

    fn put_turn(&self) -> Statement<'_> {
        let turn = &self.turn;
        // NULL keeps a turn that is over out of every search.
        let parked = Cell::Int(self.listing().map(|listing| listing as i64));
        let holder = Cell::Text(turn.holder.as_deref().map(Into::into));
        let mut values = vec![
            int(turn.revision),
            parked,
            int(turn.due.0),
            holder,
            int(turn.canceling),
            json(&turn.state),
            int(turn.worked_ms),
            json_or_null(turn.over_budget.as_ref()),
            int(turn.superseded),
            text(&self.conversation),
            int(turn.index),
        ];
        let sql = if turn.revision == 1 {
            values.extend([
                int(turn.started_at.0),
                int(turn.first_step),
                json(&turn.input),
            ]);
            INSERT_TURN
        } else {
            values.extend([int(turn.revision.saturating_sub(1)), text(&self.key)]);
            UPDATE_TURN
        };
        Statement { sql, values }
    }

    /// All the rest, to be run once the swap has succeeded.
    pub(crate) fn inserts(&self) -> Vec<Statement<'_>> {
        let id = || text(&self.conversation);
        let mut all = Vec::new();
        let mut add = |sql, values| all.push(Statement { sql, values });
        if let Some(header) = &self.header {
            add(
                "INSERT INTO dryturn_conversations VALUES ($1, $2, $3)",
                vec![id(), text(&header.key), json(&header.metadata)],
            );
        }
        for step in &self.steps {
            add(
                "INSERT INTO dryturn_steps VALUES ($1, $2, $3, $4, $5)",
                vec![
                    id(),
                    int(step.index),
                    int(step.turn),
                    json(&step.reply),
                    step.parent.map_or(Cell::Int(None), int),
                ],
            );
        }
        for row in &self.invocations {
            let call = &row.call;
            add(
                PUT_INVOCATION,
                vec![
                    id(),
                    int(row.index),
                    int(row.step),
                    json(&call.id),
                    json(&call.name),
                    json(&call.arguments),
                    json_or_null(row.edited.as_ref()),
                    json(row.effect),
                    json(&row.state),
                    json_or_null(row.result.as_ref()),
                ],
            );
            for (attempt, execution) in row.executions.iter().enumerate() {
                add(
                    PUT_EXECUTION,
                    vec![
                        id(),
                        int(row.index),
                        int(attempt),
                        int(execution.started_at.0),
                        json_or_null(execution.ending),
                    ],
                );
            }
        }
        for (position, decision) in &self.decisions {
            let call = decision.call.map_or(Cell::Int(None), int);
            add(
                "INSERT INTO dryturn_decisions VALUES ($1, $2, $3, $4, $5, $6, $7)",
                vec![
                    id(),
                    int(*position),
                    int(decision.turn),
                    call,
                    json(&decision.choice),
                    json(&decision.by),
                    int(decision.at.0),
                ],
            );
        }
        all
    }
}
