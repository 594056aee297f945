//! Which of the application's tables some SQL reads or writes. SQLite tells that, through views and
//! triggers too. On Postgres only the SQL's own words do.

use std::collections::BTreeSet;

use dryturn_ledger::Defect;

use crate::world::World;

/// The names of tables, as the database lists them.
pub(super) type Tables = BTreeSet<String>;

/// The words that begin a statement which writes rows.
const WRITING_WORDS: [&str; 5] = ["insert", "update", "delete", "merge", "truncate"];

/// Those of the `existing` tables that `query` reads.
pub(super) async fn read_by(world: &World, query: &str, existing: &Tables) -> Tables {
    // SQLite does not report a table that is used only through `JOIN … USING`.
    let mut read = among(existing, words(query));
    if let Some(store) = world.sqlite()
        && let Ok(Some(used)) = store.tables_used_by(query).await
    {
        read.extend(among(existing, used.read.iter().map(String::as_str)));
    }
    read
}

/// Those of the `existing` tables that `sql` may write, or `None` if that cannot be told.
pub(super) async fn written_by(
    world: &World,
    sql: &str,
    existing: &Tables,
) -> Result<Option<Tables>, Defect> {
    let Some(store) = world.sqlite() else {
        return Ok(written_by_its_words(sql, existing));
    };
    let used = store.tables_used_by(sql).await?;
    Ok(used.map(|used| among(existing, used.written.iter().map(String::as_str))))
}

/// SQL with no writing word may still call a function that writes, so nothing is told of it.
fn written_by_its_words(sql: &str, existing: &Tables) -> Option<Tables> {
    let is_writing = |word: &str| WRITING_WORDS.iter().any(|it| it.eq_ignore_ascii_case(word));
    let named = among(existing, words(sql));
    (words(sql).any(is_writing) && !named.is_empty()).then_some(named)
}

fn words(sql: &str) -> impl Iterator<Item = &str> {
    sql.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

/// The `existing` tables that have one of these `names`, in any case.
fn among<'a>(existing: &Tables, names: impl Iterator<Item = &'a str>) -> Tables {
    let names: BTreeSet<String> = names.map(str::to_lowercase).collect();
    let is_named = |table: &&String| names.contains(&table.to_lowercase());
    existing.iter().filter(is_named).cloned().collect()
}
