//! Removing secrets from a SQLite file, which must still open afterwards.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::Path;

use dryturn_ledger::rusqlite::config::DbConfig;
use dryturn_ledger::rusqlite::types::{Value, ValueRef};
use dryturn_ledger::rusqlite::{self, Connection};
use dryturn_model::{may_hold_secret, redact_bytes};

const SETTINGS: &str = "PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF;
    PRAGMA ignore_check_constraints = ON; PRAGMA temp_store = MEMORY";
/// Each column that can be written, and its table, both quoted.
const COLUMNS: &str = r#"SELECT format('"%w"', t.name), format('"%w"', c.name)
    FROM pragma_table_list t, pragma_table_info(t.name) c
    WHERE t.schema = 'main' AND t.type = 'table' AND t.name NOT GLOB 'sqlite_*'"#;
const EMPTY_THE_LOG: &str = "PRAGMA wal_checkpoint(TRUNCATE)";

/// Cleans every cell, and then the space that old cells have left.
pub(super) fn scrub(path: &Path) -> io::Result<()> {
    let has_log = path.with_file_name(log_name(path)).exists();
    let is_suspect = has_log || may_hold_secret(File::open(path)?)?;
    #[cfg(unix)]
    break_hard_link(path)?;
    // A secret may be split between pages, so the cells are read even if the bytes show none.
    let rewritten = rewrite(path, is_suspect);
    if !is_suspect {
        return Ok(());
    }
    rewritten.map_err(io::Error::other)?;
    if may_hold_secret(File::open(path)?)?
        && matches!(redact_bytes(&super::read(path)?), Cow::Owned(_))
    {
        return Err(io::Error::other("one is in its schema or a search index"));
    }
    Ok(())
}

/// A database that also has a name outside the folder must stay as it is there.
#[cfg(unix)]
fn break_hard_link(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;

    if path.metadata()?.nlink() > 1 {
        let copy = path.with_added_extension("copy");
        std::fs::copy(path, &copy)?;
        std::fs::rename(copy, path)?;
    }
    Ok(())
}

fn log_name(path: &Path) -> String {
    format!("{}-wal", path.file_name().unwrap_or_default().display())
}

fn rewrite(path: &Path, is_suspect: bool) -> rusqlite::Result<()> {
    let mut connection = Connection::open(path)?;
    // The application's triggers and constraints would take a removal for a change of its data.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    connection.execute_batch(SETTINGS)?;
    let transaction = connection.transaction()?;
    let columns: Vec<(String, String)> = transaction
        .prepare(COLUMNS)?
        .query_map([], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    for (table, column) in &columns {
        scrub_column(&transaction, table, column)?;
    }
    transaction.commit()?;
    if is_suspect || connection.total_changes() > 0 {
        connection.execute_batch("VACUUM")?;
    }
    connection.query_row(EMPTY_THE_LOG, [], |_| Ok(()))
}

/// A cell that holds a secret.
struct Change {
    is_text: bool,
    old: Vec<u8>,
    new: Vec<u8>,
}

impl Change {
    fn of(cell: ValueRef<'_>) -> Option<Self> {
        let (ValueRef::Text(old) | ValueRef::Blob(old)) = cell else {
            return None;
        };
        let Cow::Owned(new) = redact_bytes(old) else {
            return None;
        };
        Some(Self {
            is_text: matches!(cell, ValueRef::Text(_)),
            old: old.to_vec(),
            new,
        })
    }

    /// The old value and the new. Text that is not UTF-8 is given as a blob, to be cast back.
    fn parameters(&self) -> [Value; 2] {
        [&self.old, &self.new].map(|bytes| match str::from_utf8(bytes) {
            Ok(text) if self.is_text => Value::Text(text.to_owned()),
            _ => Value::Blob(bytes.clone()),
        })
    }
}

fn scrub_column(connection: &Connection, table: &str, column: &str) -> rusqlite::Result<()> {
    let mut changes = Vec::new();
    let mut select = connection.prepare(&format!(
        "SELECT DISTINCT {column} COLLATE BINARY FROM {table}"
    ))?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        changes.extend(Change::of(row.get_ref(0)?));
    }
    // Two secrets in a unique column become one value, and then only one of their rows can stay.
    for change in &changes {
        let kind = if change.is_text { "TEXT" } else { "BLOB" };
        let update = format!(
            "UPDATE OR REPLACE {table} SET {column} = CAST(?2 AS {kind}) \
             WHERE {column} = CAST(?1 AS {kind}) COLLATE BINARY"
        );
        connection
            .prepare_cached(&update)?
            .execute(change.parameters())?;
    }
    Ok(())
}
