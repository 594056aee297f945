//! Reading the application's tables, to choose calls by and to see them change. One that cannot be
//! read seems empty, and so never changes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use dryturn_explore::{Cell, Column, MAX_ROWS, State};
use dryturn_ledger::rusqlite::Row;
use dryturn_ledger::rusqlite::types::ValueRef;
use dryturn_ledger::{SqliteStore, Table};
use serde_json::Value;

use super::sql_tables::Tables;
use crate::world::World;

/// How many rows of each table tell one state from another.
const STATE_ROWS: usize = 64;

const SQLITE_TABLES: &str = "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name";
const POSTGRES_TABLES: &str = "SELECT table_name::text FROM information_schema.tables \
                               WHERE table_schema = current_schema() ORDER BY 1";
const SQLITE_COLUMNS: &str = "SELECT t.name, c.name, c.type \
                              FROM sqlite_schema t, pragma_table_info(t.name) c \
                              WHERE t.type = 'table' ORDER BY t.name, c.cid";
const POSTGRES_COLUMNS: &str = "SELECT table_name::text, column_name::text, data_type::text \
                                FROM information_schema.columns \
                                WHERE table_schema = current_schema() ORDER BY 1, ordinal_position";
/// The declared types of numbers, in either dialect.
const NUMERIC_TYPES: [&str; 10] = [
    "int", "integer", "bigint", "smallint", "tinyint", "real", "float", "double", "numeric",
    "decimal",
];

/// The names of the application's tables.
pub(super) async fn names(world: &World) -> Tables {
    let listing = match world.sqlite() {
        Some(_) => SQLITE_TABLES,
        None => POSTGRES_TABLES,
    };
    let names = table(world, listing).await.rows.concat();
    let names = names.iter().filter_map(Value::as_str);
    names
        .filter(|name| !name.starts_with("dryturn_") && !name.starts_with("sqlite_"))
        .map(str::to_owned)
        .collect()
}

/// The columns of all tables, each table's in their order.
pub(super) async fn columns(world: &World) -> Vec<Column> {
    let listing = match world.sqlite() {
        Some(_) => SQLITE_COLUMNS,
        None => POSTGRES_COLUMNS,
    };
    let mut columns = Vec::new();
    for row in table(world, listing).await.rows {
        if let [
            Value::String(table),
            Value::String(name),
            Value::String(kind),
        ] = &row[..]
        {
            let first_word = kind.split([' ', '(']).next().unwrap_or_default();
            columns.push(Column {
                table: table.clone(),
                name: name.clone(),
                is_numeric: NUMERIC_TYPES.contains(&first_word.to_lowercase().as_str()),
            });
        }
    }
    columns
}

/// The first rows of each table as objects, each with its table's name.
pub(super) async fn rows(world: &World) -> Vec<(String, Value)> {
    let mut rows = Vec::new();
    for name in names(world).await {
        let select = format!("SELECT * FROM {} LIMIT {MAX_ROWS}", quoted(&name));
        for row in table(world, &select).await.objects() {
            rows.push((name.clone(), row));
        }
    }
    rows
}

/// A digest of all the rows of a table, in any order. Of one that is too large for a query, only
/// their number counts.
pub(super) async fn digest(world: &World, name: &str) -> u64 {
    let name = quoted(name);
    let json = match world.query(&format!("SELECT * FROM {name}")).await {
        Ok(json) => Ok(json),
        Err(_) => world.query(&format!("SELECT count(*) FROM {name}")).await,
    };
    let json = json.unwrap_or_default();
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let rows = json["rows"].as_array().into_iter().flatten();
    rows.map(|row| hasher.hash_one(row))
        .fold(0, u64::wrapping_add)
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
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
