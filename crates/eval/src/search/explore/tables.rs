//! Reading the application's tables, to choose calls by. No verdict rests on this, so a table that
//! cannot be read is left out.

use dryturn_explore::{Cell, MAX_ROWS, State};
use dryturn_ledger::rusqlite::Row;
use dryturn_ledger::rusqlite::types::ValueRef;
use dryturn_ledger::{SqliteStore, Table};
use serde_json::Value;

use crate::world::World;

/// How many rows of each table tell one state from another.
const STATE_ROWS: usize = 64;

const SQLITE_TABLES: &str = "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name";
const POSTGRES_TABLES: &str = "SELECT table_name::text FROM information_schema.tables \
                               WHERE table_schema = current_schema() ORDER BY 1";

/// The first rows of each table as objects, each with its table's name.
pub(super) async fn rows(world: &World) -> Vec<(String, Value)> {
    let listing = match world.sqlite() {
        Some(_) => SQLITE_TABLES,
        None => POSTGRES_TABLES,
    };
    let names = table(world, listing).await.rows.concat();
    let mut rows = Vec::new();
    for name in names.iter().filter_map(Value::as_str) {
        if name.starts_with("dryturn_") || name.starts_with("sqlite_") {
            continue;
        }
        let quoted = name.replace('"', "\"\"");
        let select = format!("SELECT * FROM \"{quoted}\" LIMIT {MAX_ROWS}");
        for row in table(world, &select).await.objects() {
            rows.push((name.to_owned(), row));
        }
    }
    rows
}

async fn table(world: &World, query: &str) -> Table {
    let json = world.query(query).await.unwrap_or_default();
    serde_json::from_value(json).unwrap_or_default()
}

/// A digest of what the tables now hold.
pub(super) async fn state(store: &SqliteStore) -> State {
    let state = store.read_tables(STATE_ROWS, add_row).await;
    state.unwrap_or_default()
}

fn add_row(state: &mut State, table: &str, row: &Row<'_>) {
    let cell = |column| match row.get_ref(column) {
        Ok(ValueRef::Integer(whole)) => Cell::Number(whole as f64),
        Ok(ValueRef::Real(float)) => Cell::Number(float),
        Ok(ValueRef::Text(text)) => Cell::Text(str::from_utf8(text).unwrap_or_default()),
        Ok(ValueRef::Null | ValueRef::Blob(_)) | Err(_) => Cell::Null,
    };
    state.row(table, (0..row.as_ref().column_count()).map(cell));
}
