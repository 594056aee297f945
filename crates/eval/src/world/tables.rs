//! Telling whether the application's tables in a SQLite file have changed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use dryturn_ledger::rusqlite::types::ValueRef;
use dryturn_ledger::rusqlite::{self, Connection, OpenFlags, Row};

/// Their quoted names. LangGraph's checkpoints are left out, as it writes them in the background.
const TABLES: &str = r#"SELECT format('"%w"', t.name) FROM pragma_table_list t
    WHERE t.schema = 'main' AND t.type IN ('table', 'shadow')
    AND t.name NOT GLOB 'sqlite_*' AND t.name NOT GLOB 'dryturn_*'
    AND 'checkpoint_id' NOT IN (SELECT name FROM pragma_table_info(t.name))"#;

/// A digest of the committed rows, in any order. It reads on a connection of its own, since the
/// ledger's would wait for an agent that is in a transaction.
pub(super) fn digest_of_rows(path: &Path) -> rusqlite::Result<u64> {
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let tables: Vec<String> = connection
        .prepare(TABLES)?
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    let mut digest = 0_u64;
    for table in &tables {
        let mut select = connection.prepare(&format!("SELECT * FROM {table}"))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            digest = digest.wrapping_add(digest_of_row(table, row)?);
        }
    }
    Ok(digest)
}

fn digest_of_row(table: &str, row: &Row<'_>) -> rusqlite::Result<u64> {
    let mut hasher = DefaultHasher::new();
    table.hash(&mut hasher);
    for column in 0..row.as_ref().column_count() {
        let cell = row.get_ref(column)?;
        std::mem::discriminant(&cell).hash(&mut hasher);
        match cell {
            ValueRef::Null => {}
            ValueRef::Integer(number) => number.hash(&mut hasher),
            ValueRef::Real(number) => number.to_bits().hash(&mut hasher),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes.hash(&mut hasher),
        }
    }
    Ok(hasher.finish())
}
