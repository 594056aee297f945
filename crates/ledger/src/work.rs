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
    pub(crate) undone: bool,
}

pub(crate) const NOT_A_QUERY: &str = "it must be a query that changes nothing";
pub(crate) const NO_STATEMENT: &str = "there is no statement to run";

/// The value for a parameter such as `:name`. One that is missing is never taken for NULL.
pub(crate) fn argument<'a>(arguments: &'a Value, parameter: &str) -> Result<&'a Value, String> {
    parameter
        .get(1..)
        .and_then(|name| arguments.get(name))
        .ok_or_else(|| format!("there is no argument for `{parameter}`"))
}

/// What a Postgres body returns: `Box::pin(async move { … })`.
#[cfg(feature = "postgres")]
pub type Pending<'a, T> = std::pin::Pin<Box<dyn Future<Output = T> + Send + 'a>>;

type SqliteBody = Box<dyn Fn(&Connection) -> WorkResult + Send + Sync>;
#[cfg(feature = "postgres")]
type PostgresBody = Box<
    dyn for<'a> Fn(&'a tokio_postgres::Transaction<'a>) -> Pending<'a, WorkResult> + Send + Sync,
>;
#[cfg(not(feature = "postgres"))]
type PostgresBody = std::convert::Infallible;

pub(crate) enum Job {
    Bodies {
        sqlite: Option<SqliteBody>,
        #[cfg_attr(not(feature = "postgres"), expect(dead_code))]
        postgres: Option<PostgresBody>,
    },
    Statements {
        sql: String,
        arguments: Value,
    },
    Query(String),
    Done(WorkResult),
    Script(String),
}

impl Work {
    fn new(job: Job) -> Self {
        Self {
            job,
            limit: Duration::from_secs(60),
            undone: false,
        }
    }

    /// A closure over the connection. It runs inside a transaction that it cannot end, and runs
    /// again if that transaction is lost through no fault of its own.
    pub fn sqlite(body: impl Fn(&Connection) -> WorkResult + Send + Sync + 'static) -> Self {
        Self::new(Job::Bodies {
            sqlite: Some(Box::new(body)),
            postgres: None,
        })
    }

    /// An async closure over a Postgres transaction, which it cannot end.
    #[cfg(feature = "postgres")]
    pub fn postgres(
        body: impl for<'a> Fn(&'a tokio_postgres::Transaction<'a>) -> Pending<'a, WorkResult>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        Self::new(Job::Bodies {
            sqlite: None,
            postgres: Some(Box::new(body)),
        })
    }

    /// Runs the work and then rolls it back as a failure, as a crash before the commit would.
    pub fn undone(self) -> Self {
        Self {
            undone: true,
            ..self
        }
    }

    pub(crate) fn conclude(&self, result: WorkResult) -> WorkResult {
        if self.undone {
            Err("it was undone".to_owned())
        } else {
            result
        }
    }

    pub(crate) fn timed_out(&self) -> String {
        format!("it timed out after {:?}", self.limit)
    }

    /// Statements whose `:name` parameters are bound from the object `arguments`. The result is the
    /// last one's rows as objects or, if it has no columns, `{"rows_affected": N}`.
    pub fn statements(sql: impl Into<String>, arguments: Value) -> Self {
        Self::new(Job::Statements {
            sql: sql.into(),
            arguments,
        })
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
    pub(crate) const MAX_ROWS: usize = 100_000;
    const MAX_BYTES: usize = 16 << 20;

    /// A function to tell the size of each row before it is kept. It refuses one past the limits.
    pub(crate) fn meter() -> impl FnMut(usize) -> Result<(), String> {
        let (mut rows, mut bytes) = (0, 0);
        move |size| {
            (rows, bytes) = (rows + 1, bytes + size);
            if rows <= Self::MAX_ROWS && bytes <= Self::MAX_BYTES {
                return Ok(());
            }
            let (rows, mib) = (Self::MAX_ROWS, Self::MAX_BYTES >> 20);
            Err(format!(
                "it gave more than the limit of {rows} rows or {mib} MiB"
            ))
        }
    }

    /// What a tool returns for the statement that gave this table and changed so many rows.
    pub(crate) fn into_result(self, changed: u64) -> Value {
        if self.columns.is_empty() {
            serde_json::json!({"rows_affected": changed})
        } else {
            self.objects().into()
        }
    }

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
            keys.iter()
                .cloned()
                .zip(row.iter().cloned())
                .collect::<Map<_, _>>()
                .into()
        };
        self.rows.iter().map(object).collect()
    }
}
