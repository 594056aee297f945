//! The Postgres store.

mod connections;
mod open;
mod statements;
mod target;
mod tls;
mod work;

use async_trait::async_trait;
use deadpool_postgres::Transaction;
use futures_util::future::try_join_all;
use tokio_postgres::Row;
use tokio_postgres::types::{ToSql, Type};

use self::connections::{Access, Connections};
use crate::error::Result;
use crate::sql::read::{self, Columns};
use crate::sql::{Cell, Statement, Version};
use crate::{
    Change, Cursor, Deletion, Dialect, LedgerError, OpenTurn, Rows, Search, Store, Work, WorkResult,
};

/// A ledger in Postgres, which workers on many machines can share. Its tables are named `dryturn_*`,
/// and lie in the first schema of the connection's search path.
pub struct PostgresStore {
    connections: Connections,
    /// The schema that this store made for itself, if it did.
    scratch: Option<String>,
}

/// The values with their types. So a statement is sent whole, and no session has to remember it.
fn parameters<'a>(statement: &'a Statement<'_>) -> Vec<(&'a (dyn ToSql + Sync), Type)> {
    let parameter = |cell: &'a Cell<'_>| match cell {
        Cell::Int(number) => (number as &(dyn ToSql + Sync), Type::INT8),
        Cell::Text(text) => (text as &(dyn ToSql + Sync), Type::TEXT),
    };
    statement.values.iter().map(parameter).collect()
}

async fn execute(transaction: &Transaction<'_>, statement: &Statement<'_>) -> Result<u64> {
    Ok(transaction
        .execute_typed(statement.sql, &parameters(statement))
        .await?)
}

/// Runs the statements of a compare-and-swap, each of which must change its row.
async fn swap(transaction: &Transaction<'_>, statements: &[Statement<'_>]) -> Result<()> {
    for statement in statements {
        if execute(transaction, statement).await? != 1 {
            return Err(LedgerError::Conflict);
        }
    }
    Ok(())
}

/// The statements are sent together, and cost one round trip between them.
async fn insert(transaction: &Transaction<'_>, change: &Change) -> Result<()> {
    let inserts = change.inserts();
    try_join_all(inserts.iter().map(|insert| execute(transaction, insert))).await?;
    Ok(())
}

async fn select(transaction: &Transaction<'_>, query: &Statement<'_>) -> Result<Vec<Row>> {
    Ok(transaction
        .query_typed(query.sql, &parameters(query))
        .await?)
}

#[async_trait]
impl Store for PostgresStore {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    async fn load(&self, conversation: &str, from: Cursor) -> Result<Rows> {
        let mut client = self.connections.client().await?;
        let snapshot = self.connections.begin_reading(&mut client).await?;
        let version = match self.connections.access {
            Access::ReadWrite => Version::NEWEST,
            // It made no migration, and another process may make one at any time.
            Access::ReadOnly => open::version(&snapshot).await?,
        };
        let queries = read::load(conversation, from, version);
        let results =
            try_join_all(queries.iter().map(|(query, _)| select(&snapshot, query))).await?;
        let mut rows = Rows::default();
        for ((_, take), result) in queries.iter().zip(results) {
            for row in &result {
                take(&mut rows, row)?;
            }
        }
        Ok(rows)
    }

    async fn commit(&self, change: Change) -> Result<()> {
        let mut client = self.connections.client().await?;
        let transaction = self.connections.begin_writing(&mut client).await?;
        swap(&transaction, &change.swap()).await?;
        insert(&transaction, &change).await?;
        Ok(transaction.commit().await?)
    }

    async fn transact(&self, mut change: Change, work: Work) -> Result<WorkResult> {
        let result = work::perform(self, Some(&change), &work).await?;
        if result.is_err() {
            change.settle(&result);
            self.commit(change).await?;
        }
        Ok(result)
    }

    async fn work(&self, work: Work) -> Result<WorkResult> {
        work::perform(self, None, &work).await
    }

    async fn delete(&self, deletion: Deletion) -> Result<()> {
        let mut client = self.connections.client().await?;
        let transaction = self.connections.begin_writing(&mut client).await?;
        swap(&transaction, &deletion.swap()).await?;
        let deletes = deletion.deletes();
        try_join_all(deletes.iter().map(|delete| execute(&transaction, delete))).await?;
        Ok(transaction.commit().await?)
    }

    async fn search(&self, search: Search) -> Result<Vec<OpenTurn>> {
        let mut client = self.connections.client().await?;
        let snapshot = self.connections.begin_reading(&mut client).await?;
        let found = select(&snapshot, &search.query()).await?;
        found.iter().map(|row| read::open_turn(row)).collect()
    }
}

impl Columns for Row {
    fn int(&self, column: usize) -> Result<Option<i64>> {
        Ok(self.try_get(column)?)
    }

    fn text(&self, column: usize) -> Result<Option<&str>> {
        Ok(self.try_get(column)?)
    }
}

/// What the server said, or else what became of the connection.
fn explain(error: &tokio_postgres::Error) -> String {
    if let Some(said) = error.as_db_error() {
        return said.message().to_owned();
    }
    match std::error::Error::source(error) {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    }
}

impl From<tokio_postgres::Error> for LedgerError {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Database(explain(&error))
    }
}
