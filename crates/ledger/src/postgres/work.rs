//! The application's work, in a transaction that it cannot end.

use std::panic::AssertUnwindSafe;

use dryturn_text::panicked;
use futures_util::FutureExt;
use serde_json::Value;
use tokio_postgres::Transaction;

use super::{PostgresStore, begin, explain, insert, statements, swap};
use crate::defect::WorkError;
use crate::error::Result;
use crate::work::Job;
use crate::{Change, Work, WorkResult};

/// A cursor `WITH HOLD` is evaluated at commit, and this one then fails. So while it is open, a
/// `COMMIT` from the application rolls back. After any end the connection is read-only.
const GUARD: &str = "DECLARE dryturn_guard CURSOR WITH HOLD FOR SELECT 1 / (random() * 0)::int";
/// This fails if the transaction has ended, or a deferred constraint is broken.
const UNGUARD: &str = "CLOSE dryturn_guard; SET CONSTRAINTS ALL IMMEDIATE";

/// Commits `work` and `change` together. If the work fails, neither is committed.
pub(super) async fn perform(
    store: &PostgresStore,
    change: Option<&Change>,
    work: &Work,
) -> Result<WorkResult> {
    let mut client = store.client().await?;
    let transaction = begin(&mut client).await?;
    if let Some(change) = change {
        swap(&transaction, change).await?;
    }
    // A script may manage its own transactions.
    let guarded = !work.is_script();
    let limit = work.limit.as_millis().clamp(1, 2_000_000_000);
    let idle_limit = limit + 5000;
    let mut set_up = format!(
        "SET LOCAL statement_timeout = {limit}; \
         SET LOCAL idle_in_transaction_session_timeout = {idle_limit}; "
    );
    if guarded {
        set_up += GUARD;
    }
    transaction.batch_execute(&set_up).await?;

    let running = AssertUnwindSafe(run(&transaction, &work.job)).catch_unwind();
    let ran = match tokio::time::timeout(work.limit, running).await {
        Ok(Ok(result)) => result,
        Ok(Err(panic)) => Err(panicked(&*panic).into()),
        Err(_) => Err(work.timed_out().into()),
    };
    let mut result = work.conclude(ran);
    if guarded
        && result.is_ok()
        && let Err(cause) = transaction.batch_execute(UNGUARD).await
    {
        result = Err(explain(&cause));
    }
    if result.is_err() {
        // If this fails the connection is lost, which is no fault of the work.
        transaction.rollback().await?;
        return Ok(result);
    }
    if let Some(mut change) = change.cloned() {
        change.settle(&result);
        insert(&transaction, &change).await?;
    }
    transaction.commit().await?;
    Ok(result)
}

async fn run(transaction: &Transaction<'_>, job: &Job) -> Result<Value, WorkError> {
    match job {
        Job::Done(result) => Ok(result.clone()?),
        Job::Bodies {
            postgres: Some(body),
            ..
        } => Ok(body(transaction).await?),
        Job::Bodies { .. } => Err("it has no body for Postgres".to_owned().into()),
        Job::Script(sql) => transaction
            .batch_execute(sql)
            .await
            .map(|()| Value::Null)
            .map_err(|cause| explain(&cause).into()),
        Job::Query(sql) => statements::query(transaction, sql).await,
        Job::Statements { sql, arguments } => statements::run(transaction, sql, arguments).await,
    }
}
