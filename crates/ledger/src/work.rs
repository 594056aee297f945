//! Work on the application's own tables, which share the ledger's database.

use std::time::Duration;

use rusqlite::Connection;
use serde_json::Value;

use crate::defect::{Defect, WorkError};

/// What work returned, or why it failed and was undone.
pub type WorkResult = Result<Value, String>;

/// Something to do in the ledger's database. It cannot write the ledger's own tables.
///
/// ```
/// use dryturn_ledger::{Ledger, Work};
/// use serde_json::json;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let ledger = Ledger::in_memory()?;
/// ledger.work(Work::script("CREATE TABLE refunds (pence INTEGER CHECK (pence > 0))")).await??;
/// let refund = |pence| Work::statements("INSERT INTO refunds VALUES (:pence)", json!({"pence": pence}));
///
/// assert_eq!(ledger.work(refund(42)).await?, Ok(json!({"rows_affected": 1})));
/// assert!(ledger.work(refund(-1)).await?.is_err());
/// # Ok(())
/// # }
/// ```
#[must_use]
pub struct Work {
    pub(crate) job: Job,
    pub(crate) limit: Duration,
    pub(crate) undone: bool,
    on_defect: Option<DefectListener>,
    edit_result: Option<ResultEditor>,
}

type DefectListener = Box<dyn Fn(&Defect) + Send + Sync>;
type ResultEditor = Box<dyn Fn(&mut Value) + Send + Sync>;

pub(crate) const NOT_ATOMIC: &str = "a `Work::script` manages its own transactions, so it cannot \
                                     commit with a result; use `Work::statements`";
pub(crate) const NOT_A_QUERY: &str = "it must be a query that changes nothing";

/// The value for a parameter such as `:name`. One that is missing is never taken for NULL.
pub(crate) fn argument<'a>(arguments: &'a Value, parameter: &str) -> Result<&'a Value, Defect> {
    let name = parameter.get(1..).unwrap_or_default();
    if name.is_empty() {
        let why = "a parameter has no name; write it as `:name`";
        return Err(Defect::Invalid(why.to_owned()));
    }
    arguments
        .get(name)
        .ok_or_else(|| Defect::NoArgument(parameter.to_owned()))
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
            on_defect: None,
            edit_result: None,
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

    /// Calls `listener` if the work fails for a defect in its statements or its query. Work can be
    /// tried again, so it may be called more than once.
    pub fn on_defect(self, listener: impl Fn(&Defect) + Send + Sync + 'static) -> Self {
        Self {
            on_defect: Some(Box::new(listener)),
            ..self
        }
    }

    /// Lets `edit` change what the work returns, after any earlier edit and before that is stored.
    pub fn edit_result(mut self, edit: impl Fn(&mut Value) + Send + Sync + 'static) -> Self {
        let earlier = self.edit_result.take();
        self.edit_result = Some(Box::new(move |result| {
            if let Some(earlier) = &earlier {
                earlier(result);
            }
            edit(result);
        }));
        self
    }

    /// The result to report, which is a failure if the work is to be [`undone`](Self::undone).
    pub(crate) fn conclude(&self, result: Result<Value, WorkError>) -> WorkResult {
        if let Err(WorkError::Defect(defect)) = &result
            && let Some(listener) = &self.on_defect
        {
            listener(defect);
        }
        if self.undone {
            return Err("it was undone".to_owned());
        }
        self.edited(result.map_err(|error| error.to_string()))
    }

    /// `result`, as [`edit_result`](Self::edit_result) leaves it.
    pub(crate) fn edited(&self, result: WorkResult) -> WorkResult {
        let mut result = result?;
        if let Some(edit) = &self.edit_result {
            edit(&mut result);
        }
        Ok(result)
    }

    pub(crate) fn is_script(&self) -> bool {
        matches!(self.job, Job::Script(_))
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

    /// One statement that changes nothing. The result is a [`Table`](crate::Table) as JSON.
    pub fn query(sql: impl Into<String>) -> Self {
        Self::new(Job::Query(sql.into()))
    }

    /// A set-up script, such as a database dump. It manages its own transactions, if any, so it
    /// cannot be the work of a transactional call or of an effect by key.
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
