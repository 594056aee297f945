//! The application's work, in a transaction that it cannot end.

use std::panic::AssertUnwindSafe;

use deadpool_postgres::Object;
use dryturn_text::panicked;
use futures_util::FutureExt;
use serde_json::Value;
use tokio_postgres::Transaction;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;

use super::{PostgresStore, explain, insert, statements, swap};
use crate::defect::WorkError;
use crate::error::Result;
use crate::work::Job;
use crate::{Change, Work, WorkResult};

/// A cursor `WITH HOLD` is evaluated at commit, and this one then fails. So while it is open, a
/// `COMMIT` from the application rolls back. After any end a direct connection is read-only.
const GUARD: &str = "DECLARE dryturn_guard CURSOR WITH HOLD FOR SELECT 1 / (random() * 0)::int";
/// This fails if the transaction has ended, or a deferred constraint is broken.
const UNGUARD: &str = "CLOSE dryturn_guard; SET CONSTRAINTS ALL IMMEDIATE";
/// A client keeps the statements with which it looked up a custom type. Behind a pooler its next
/// session will lack them, so it cannot be used again.
const KEPT_NO_STATEMENT: &str = "SELECT count(*) = 0 FROM pg_prepared_statements";

/// Commits `work` and `change` together. If the work fails, neither is committed.
pub(super) async fn perform(
    store: &PostgresStore,
    change: Option<&Change>,
    work: &Work,
) -> Result<WorkResult> {
    let mut client = store.connections.client().await?;
    let mut is_reusable = !store.connections.is_behind_pooler();
    let result = perform_on(store, &mut client, change, work, &mut is_reusable).await;
    if !is_reusable {
        drop(Object::take(client));
    }
    result
}

async fn perform_on(
    store: &PostgresStore,
    client: &mut Object,
    change: Option<&Change>,
    work: &Work,
    is_reusable: &mut bool,
) -> Result<WorkResult> {
    let is_behind_pooler = store.connections.is_behind_pooler();
    let transaction = store.connections.begin_writing(client).await?;
    if let Some(change) = change {
        swap(&transaction, &change.swap()).await?;
    }
    // A script may manage its own transactions.
    let guarded = !work.is_script();
    let limit = work.limit.as_millis().clamp(1, 2_000_000_000);
    let idle_limit = limit + 5000;
    let mut set_up = format!(
        "SET LOCAL statement_timeout = {limit}; \
         SET LOCAL idle_in_transaction_session_timeout = {idle_limit}; "
    );
    if is_behind_pooler {
        // Another process may have left statements here, with the names that ours will get.
        set_up += "DEALLOCATE ALL; ";
    }
    if guarded {
        set_up += GUARD;
    }
    transaction.batch_execute(&set_up).await?;

    let running = AssertUnwindSafe(run(&transaction, &work.job, is_behind_pooler)).catch_unwind();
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
    if is_behind_pooler {
        let kept_none = transaction.query_typed_one(KEPT_NO_STATEMENT, &[]).await?;
        *is_reusable = kept_none.try_get(0)?;
    }
    transaction.commit().await?;
    Ok(result)
}

async fn run(
    transaction: &Transaction<'_>,
    job: &Job,
    is_behind_pooler: bool,
) -> Result<Value, WorkError> {
    match job {
        Job::Done(result) => Ok(result.clone()?),
        Job::Bodies {
            postgres: Some(body),
            ..
        } => Ok(body(transaction).await?),
        Job::Bodies { .. } => Err("it has no body for Postgres".to_owned().into()),
        Job::Script(sql) if is_behind_pooler => run_confined(transaction, sql).await,
        Job::Script(sql) => transaction
            .batch_execute(sql)
            .await
            .map(|()| Value::Null)
            .map_err(|cause| explain(&cause).into()),
        Job::Query(sql) => statements::query(transaction, sql).await,
        Job::Statements { sql, arguments } => statements::run(transaction, sql, arguments).await,
    }
}

/// Runs a script where it cannot end the transaction. Behind a pooler, what followed the end would
/// run without our search path, and so among tables that are not the run's.
async fn run_confined(transaction: &Transaction<'_>, sql: &str) -> Result<Value, WorkError> {
    let hand_over = "SELECT set_config('dryturn.script', $1, true)";
    let execute = "DO $$ BEGIN EXECUTE current_setting('dryturn.script'); END $$";
    transaction
        .execute_typed(hand_over, &[(&sql, Type::TEXT)])
        .await
        .map_err(|cause| explain(&cause))?;
    match transaction.batch_execute(execute).await {
        Ok(()) => Ok(Value::Null),
        Err(cause) if cause.code() == Some(&SqlState::FEATURE_NOT_SUPPORTED) => {
            let advice =
                "behind a pooler, a script runs in one transaction, with no BEGIN or COMMIT";
            Err(format!("{}; {advice}", explain(&cause)).into())
        }
        Err(cause) => Err(explain(&cause).into()),
    }
}
