use std::sync::Arc;
use std::time::Duration;

use dryturn_ledger::{
    Admission, Approval, Conversation, Effect, Ledger, ManualClock, SqliteStore, Store, ToolPolicy,
    Work,
};
use dryturn_messages::Reply;
use serde_json::{Value, json};

pub(crate) const PAST_THE_LEASE: Duration = Duration::from_secs(31);
pub(crate) const A_WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

/// A ledger with a `refunds` table, and its clock. It is on Postgres if `DRYTURN_POSTGRES` names a
/// server, which makes these tests the conformance suite of both stores.
pub(crate) async fn shop() -> (Ledger, Arc<ManualClock>) {
    shop_in(Ledger::new(store().await)).await
}

/// An empty store of the kind that is under test.
pub(crate) async fn store() -> Arc<dyn Store> {
    #[cfg(feature = "postgres")]
    if let Ok(url) = std::env::var("DRYTURN_POSTGRES") {
        return Arc::new(dryturn_ledger::PostgresStore::scratch(&url).await.unwrap());
    }
    Arc::new(SqliteStore::in_memory().unwrap())
}

pub(crate) async fn shop_in(ledger: Ledger) -> (Ledger, Arc<ManualClock>) {
    let clock = Arc::new(ManualClock::default());
    let ledger = ledger.with_clock(clock.clone());
    ledger
        .work(Work::script("CREATE TABLE refunds (pence INTEGER UNIQUE)"))
        .await
        .unwrap()
        .unwrap();
    (ledger, clock)
}

pub(crate) fn policy(effect: Effect, approval: Approval) -> ToolPolicy {
    ToolPolicy {
        effect,
        approval,
        ..ToolPolicy::default()
    }
}

pub(crate) fn refund(pence: i64) -> Reply {
    Reply::call("refund", json!({"pence": pence}))
}

pub(crate) fn pay(pence: i64) -> Work {
    Work::statements(
        "INSERT INTO refunds VALUES (:pence)",
        json!({"pence": pence}),
    )
}

pub(crate) async fn refunds(ledger: &Ledger) -> Value {
    ledger
        .work(Work::query("SELECT count(*) FROM refunds"))
        .await
        .unwrap()
        .unwrap()["rows"][0][0]
        .take()
}

pub(crate) async fn begun(ledger: &Ledger, id: &str) -> Conversation {
    let mut conversation = ledger.conversation(id);
    conversation.begin_turn("Refund me.").await.unwrap();
    conversation
}

/// A conversation that is parked on a review of call 0.
pub(crate) async fn parked(ledger: &Ledger, id: &str) -> Conversation {
    let mut conversation = begun(ledger, id).await;
    let gated = policy(Effect::AtMostOnce, Approval::Always);
    let mut lease = conversation.claim().await.unwrap().unwrap();
    lease
        .record_reply(refund(1), |_| Admission::Tool(&gated))
        .unwrap();
    lease.next().await.unwrap();
    conversation
}

/// A conversation whose worker has started call 0 and not finished it.
pub(crate) async fn started(ledger: &Ledger, effect: Effect) -> Conversation {
    let mut conversation = begun(ledger, "c").await;
    let open = policy(effect, Approval::Never);
    let mut lease = conversation.claim().await.unwrap().unwrap();
    lease
        .record_reply(refund(1), |_| Admission::Tool(&open))
        .unwrap();
    lease.start(0, effect).await.unwrap();
    conversation
}
