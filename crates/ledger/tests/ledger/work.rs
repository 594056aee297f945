use std::sync::Arc;
use std::time::Duration;

use dryturn_ledger::{Admission, Approval, Effect, Ledger, SqliteStore, Store, Work};
use dryturn_trajectory::CallStatus;
use serde_json::{Value, json};

use crate::support::*;

fn pay_then(sql: &'static str) -> Work {
    Work::sqlite(move |db| {
        db.execute("INSERT INTO refunds VALUES (1)", []).unwrap();
        db.execute_batch(sql)
            .map(|()| Value::Null)
            .map_err(|error| error.to_string())
    })
}

#[tokio::test]
async fn a_body_cannot_escape_its_transaction() {
    let swallows_a_rollback = Work::sqlite(|db| {
        let _ = db.execute_batch(
            "INSERT INTO refunds VALUES (1); INSERT OR ROLLBACK INTO refunds VALUES (1)",
        );
        let _ = db.execute_batch("INSERT INTO refunds VALUES (2)");
        let _ = db
            .prepare_cached("COMMIT")
            .and_then(|mut commit| commit.execute([]));
        Ok(Value::Null)
    });
    let endless = "INSERT INTO refunds WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n";
    for work in [
        pay_then("COMMIT"),
        pay_then("ROLLBACK; BEGIN; SAVEPOINT own; INSERT INTO refunds VALUES (2)"),
        pay_then("RELEASE dryturn_work"),
        pay_then("DELETE FROM DRYTURN_TURNS"),
        pay_then(
            "CREATE TABLE owed (p REFERENCES refunds (pence) DEFERRABLE INITIALLY DEFERRED); INSERT INTO owed VALUES (9)",
        ),
        pay_then(endless).within(Duration::from_millis(20)),
        Work::sqlite(|db| panic!("{:?}", db.execute("INSERT INTO refunds VALUES (1)", []))),
        swallows_a_rollback,
    ] {
        let (ledger, _) = shop_in(Ledger::in_memory().unwrap()).await;
        let policy = policy(Effect::Transactional, Approval::Never);
        let mut conversation = begun(&ledger, "c").await;
        let mut lease = conversation.claim().await.unwrap().unwrap();
        lease
            .record_reply(refund(1), |_| Admission::Tool(&policy))
            .unwrap();
        lease.transact(0, work).await.unwrap();
        let call = ledger
            .conversation("c")
            .record()
            .await
            .unwrap()
            .trajectory
            .calls
            .remove(0);
        assert_eq!(
            (call.status, refunds(&ledger).await),
            (CallStatus::Failed, json!(0)),
            "{call:?}"
        );
    }
}

#[tokio::test]
async fn long_sql_runs_to_its_end() {
    let sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 9999) SELECT max(i) FROM n";
    let counted = Ledger::in_memory().unwrap().work(Work::query(sql)).await;
    assert_eq!(counted.unwrap().unwrap()["rows"], json!([[9999]]));
}

#[tokio::test]
async fn one_failure_in_a_shared_commit_undoes_no_other() {
    let (ledger, _) = shop_in(Ledger::in_memory().unwrap()).await;
    let (open, gate) = std::sync::mpsc::channel::<()>();
    let gate = std::sync::Mutex::new(gate);
    let hold_the_connection = Work::sqlite(move |_| Ok(gate.lock().unwrap().recv().is_ok().into()));
    let run = |sql: &'static str| {
        Work::sqlite(move |db| {
            db.execute(sql, [])
                .map(Value::from)
                .map_err(|error| error.to_string())
        })
    };
    let (_, first, second, third, ()) = tokio::join!(
        biased;
        ledger.work(hold_the_connection),
        ledger.work(run("INSERT INTO refunds VALUES (1)")),
        ledger.work(run("INSERT OR ROLLBACK INTO refunds VALUES (1)")),
        ledger.work(run("INSERT INTO refunds VALUES (2)")),
        async move { drop(open) },
    );
    assert_eq!(
        [first, second, third].map(|result| result.unwrap().is_ok()),
        [true, false, true]
    );
    assert_eq!(refunds(&ledger).await, 2);
}

#[tokio::test]
async fn a_recycled_store_shows_nothing_of_its_last_user() {
    let store = Arc::new(SqliteStore::in_memory().unwrap());
    store
        .work(Work::script(
            "BEGIN; CREATE TABLE a (b); CREATE VIEW \"v\"\"\" AS SELECT 1; COMMIT",
        ))
        .await
        .unwrap()
        .unwrap();
    parked(&Ledger::new(store.clone()), "c").await;

    let store = Arc::into_inner(store).unwrap().recycled().unwrap();
    assert!(store.conversations().await.unwrap().is_empty());
    let left = store
        .work(Work::query(
            "SELECT name FROM sqlite_schema WHERE name NOT GLOB 'dryturn_*'",
        ))
        .await;
    assert_eq!(left.unwrap().unwrap()["rows"], json!([]));

    store
        .work(Work::script("PRAGMA foreign_keys = OFF"))
        .await
        .unwrap()
        .unwrap();
    let setting = store
        .work(Work::query("SELECT * FROM pragma_foreign_keys"))
        .await;
    assert_eq!(setting.unwrap().unwrap()["rows"], json!([[0]]));
    assert!(store.recycled().is_none());
}

#[tokio::test]
async fn each_edit_of_a_result_is_made_in_turn() {
    let work = Work::statements("SELECT 1 AS n", json!({}))
        .edit_result(|rows| *rows = rows[0].take())
        .edit_result(|row| *row = row["n"].take());
    let ledger = Ledger::in_memory().unwrap();
    assert_eq!(ledger.work(work).await.unwrap(), Ok(json!(1)));
}
