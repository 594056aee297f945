//! Work on the application's own tables, which share the ledger's database.

use std::time::Duration;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What work returned, or why it failed and was undone.
pub type WorkResult = Result<Value, String>;

/// Something to do in the ledger's database. It cannot write the ledger's own tables.
#[must_use]
pub struct Work {
    pub(crate) job: Job,
    pub(crate) limit: Duration,
}

pub(crate) enum Job {
    Sqlite(Box<dyn Fn(&Connection) -> WorkResult + Send>),
    Statements { sql: String, arguments: Value },
    Query(String),
    Done(WorkResult),
    Script(String),
}

impl Work {
    fn new(job: Job) -> Self {
        Self { job, limit: Duration::from_secs(60) }
    }

    /// A closure over the connection. It runs inside a transaction that it cannot end, and runs
    /// again if that transaction is lost through no fault of its own.
    pub fn sqlite(body: impl Fn(&Connection) -> WorkResult + Send + 'static) -> Self {
        Self::new(Job::Sqlite(Box::new(body)))
    }

    /// Statements whose `:name` parameters are bound from the object `arguments`. The result is the
    /// last one's rows as objects or, if it has no columns, `{"rows_affected": N}`.
    pub fn statements(sql: impl Into<String>, arguments: Value) -> Self {
        Self::new(Job::Statements { sql: sql.into(), arguments })
    }

    /// One statement that changes nothing. The result is a [`Table`] as JSON.
    pub fn query(sql: impl Into<String>) -> Self {
        Self::new(Job::Query(sql.into()))
    }

    /// A set-up script, such as a database dump. It manages its own transactions, if any.
    pub fn script(sql: impl Into<String>) -> Self {
        Self::new(Job::Script(sql.into()))
    }

    /// Work that touches nothing and has this result, as a stub of a transactional tool does.
    pub fn done(result: WorkResult) -> Self {
        Self::new(Job::Done(result))
    }

    /// Fails the work, and undoes it, if it takes longer than this. The default is a minute.
    pub fn within(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }
}

/// The rows that a statement gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The columns' names.
    pub columns: Vec<String>,
    /// The rows, each with a value for every column.
    pub rows: Vec<Vec<Value>>,
}

impl Table {
    /// Each row as an object. A repeated column name gets `:1`, `:2`, so that no value is lost.
    pub fn objects(&self) -> Vec<Value> {
        let unique = |(position, name): (usize, &String)| match self.columns[..position]
            .iter()
            .filter(|earlier| *earlier == name)
            .count()
        {
            0 => name.clone(),
            repeats => format!("{name}:{repeats}"),
        };
        let keys: Vec<String> = self.columns.iter().enumerate().map(unique).collect();
        let object = |row: &Vec<Value>| {
            keys.iter().cloned().zip(row.iter().cloned()).collect::<Map<_, _>>().into()
        };
        self.rows.iter().map(object).collect()
    }
}
