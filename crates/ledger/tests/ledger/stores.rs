//! What every store must do with the application's SQL and with awkward text.

use std::time::Duration;

use dryturn_ledger::{Admission, Approval, Effect, Work};
use dryturn_messages::Reply;
use dryturn_trajectory::{CallStatus, Choice};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn statements_cannot_escape_their_transaction() {
    let endless =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n";
    let deferred = "CREATE TABLE owed (p INTEGER REFERENCES refunds (pence) DEFERRABLE INITIALLY DEFERRED); INSERT INTO owed VALUES (9)";
    for then in [
        "COMMIT",
        "ROLLBACK; INSERT INTO refunds VALUES (2)",
        "ROLLBACK",
        deferred,
        endless,
    ] {
        let (ledger, _) = shop().await;
        let policy = policy(Effect::Transactional, Approval::Never);
        let mut conversation = begun(&ledger, "c").await;
        let mut lease = conversation.claim().await.unwrap().unwrap();
        lease
            .record_reply(refund(1), |_| Admission::Tool(&policy))
            .unwrap();
        let limit = Duration::from_millis(if then == endless { 50 } else { 60_000 });
        lease
            .transact(
                0,
                Work::statements(format!("INSERT INTO refunds VALUES (1); {then}"), json!({}))
                    .within(limit),
            )
            .await
            .unwrap();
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
            "{then}: {call:?}"
        );
    }
}

#[tokio::test]
async fn arguments_are_bound_and_a_missing_one_is_not_null() {
    let (ledger, _) = shop().await;
    let echo = |arguments| {
        ledger.work(Work::statements(
            "SELECT :a AS a, ':b;' AS a -- :c;\n, 2.5 AS n;",
            arguments,
        ))
    };
    let text = "'); DROP TABLE refunds; --";
    assert_eq!(
        echo(json!({"a": text})).await.unwrap(),
        Ok(json!([{"a": text, "a:1": ":b;", "n": 2.5}]))
    );
    assert_eq!(
        echo(json!({})).await.unwrap(),
        Err("there is no argument for `:a`".to_owned())
    );
    assert!(
        ledger
            .work(Work::query("DELETE FROM refunds RETURNING 1"))
            .await
            .unwrap()
            .is_err()
    );
    assert_eq!(
        ledger.work(pay(7)).await.unwrap(),
        Ok(json!({"rows_affected": 1}))
    );
    assert!(ledger.work(pay(8).undone()).await.unwrap().is_err());
    assert_eq!(refunds(&ledger).await, 1);
}

#[tokio::test]
async fn any_text_comes_back_as_it_went_in() {
    let (awkward, (ledger, _)) = ("a\0'\"\\\u{1f980}", shop().await);
    let mut conversation = ledger.conversation("it's");
    conversation.begin_turn(awkward).await.unwrap();
    let gated = policy(Effect::AtMostOnce, Approval::Always);
    let mut lease = conversation.claim().await.unwrap().unwrap();
    let mut reply = Reply::call(awkward, json!({awkward: u64::MAX}));
    reply.text = awkward.into();
    lease
        .record_reply(reply, |_| Admission::Tool(&gated))
        .unwrap();
    lease.next().await.unwrap();
    conversation
        .decide(0, Choice::Approve, awkward)
        .await
        .unwrap();
    assert_eq!(
        ledger.conversation("it's").refresh().await.unwrap(),
        conversation.rows()
    );
}
