//! Deleting a conversation, and what becomes of those who still hold it.

use dryturn_ledger::{
    Admission, Choice, Conversation, Dialect, Effect, Ledger, LedgerError, ToolOutcome, Work,
};
use serde_json::{Value, json};

use crate::interposed::Interposed;
use crate::support::*;

async fn query(ledger: &Ledger, sql: &str) -> Value {
    ledger.work(Work::query(sql)).await.unwrap().unwrap()["rows"].take()
}

/// The number of rows in each table of the ledger, whichever tables it has.
async fn row_counts(ledger: &Ledger) -> Vec<u64> {
    let tables = match ledger.dialect() {
        Dialect::Sqlite => "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY 1",
        _ => "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1",
    };
    let mut counts = Vec::new();
    for row in query(ledger, tables).await.as_array().unwrap() {
        let table = row[0].as_str().unwrap();
        if table.starts_with("dryturn_") && table != "dryturn_schema" {
            let count = query(ledger, &format!("SELECT count(*) FROM {table}")).await;
            counts.push(count[0][0].as_u64().unwrap());
        }
    }
    counts
}

/// A conversation of two turns that are over, with a refund that was approved and paid.
async fn finished(ledger: &Ledger, id: &str) -> Conversation {
    let mut conversation = parked(ledger, id).await;
    conversation
        .decide(0, Choice::Approve, "ops")
        .await
        .unwrap();
    let mut lease = conversation.claim().await.unwrap().unwrap();
    let pay = Work::statements("INSERT INTO refunds VALUES (NULL)", json!({}));
    lease.transact(0, pay).await.unwrap();
    lease.end(Ok(None)).unwrap();
    lease.commit().await.unwrap();
    conversation.begin_turn("Thanks.").await.unwrap();
    conversation.cancel("ops").await.unwrap();
    conversation
}

fn is_missing<T>(result: Result<T, LedgerError>) -> bool {
    matches!(result, Err(LedgerError::NoSuchConversation(_)))
}

#[tokio::test]
async fn every_row_of_it_goes_and_no_other() {
    let (ledger, _) = shop().await;
    let kept = finished(&ledger, "kept").await;
    let of_one = row_counts(&ledger).await;
    assert!(of_one.iter().all(|&count| count > 0), "{of_one:?}");
    finished(&ledger, "gone").await;

    ledger.conversation("gone").delete().await.unwrap();
    assert_eq!(row_counts(&ledger).await, of_one);
    assert_eq!(
        ledger.conversation("kept").refresh().await.unwrap(),
        kept.rows()
    );
    assert_eq!(refunds(&ledger).await, 2);
    assert!(is_missing(ledger.conversation("gone").delete().await));
}

#[tokio::test]
async fn an_open_turn_must_be_canceled_first() {
    let (ledger, clock) = shop().await;
    begun(&ledger, "queued").await;
    parked(&ledger, "parked").await;
    started(&ledger, Effect::AtMostOnce).await;
    clock.advance(PAST_THE_LEASE);
    ledger
        .conversation("leased")
        .begin_own_turn("Hi.")
        .await
        .unwrap();

    for id in ["queued", "parked", "c", "leased"] {
        let mut conversation = ledger.conversation(id);
        assert!(matches!(
            conversation.delete().await,
            Err(LedgerError::TurnOpen)
        ));
        conversation.cancel("ops").await.unwrap();
        conversation.delete().await.unwrap();
    }
    assert_eq!(row_counts(&ledger).await.iter().sum::<u64>(), 0);
}

#[tokio::test]
async fn a_running_call_keeps_its_conversation_until_its_result_is_stored() {
    let (ledger, _) = shop().await;
    let mut worker = begun(&ledger, "c").await;
    let mut lease = worker.claim().await.unwrap().unwrap();
    lease
        .record_reply(refund(1), |_| Admission::Cleared(Effect::AtMostOnce))
        .unwrap();
    lease.start(0, Effect::AtMostOnce).await.unwrap();

    let mut operator = ledger.conversation("c");
    operator.cancel("ops").await.unwrap();
    assert!(matches!(
        operator.delete().await,
        Err(LedgerError::TurnOpen)
    ));
    lease
        .finish(0, ToolOutcome::Returned(json!("paid")))
        .await
        .unwrap();
    operator.delete().await.unwrap();
}

#[tokio::test]
async fn a_handle_that_held_it_is_refused_even_once_the_id_is_used_again() {
    let (ledger, _) = shop().await;
    let mut stale = finished(&ledger, "c").await;
    let mut deleter = ledger.conversation("c");
    deleter.delete().await.unwrap();
    assert!(is_missing(stale.begin_turn("Hello?").await));

    let fresh = parked(&ledger, "c").await;
    for handle in [&mut stale.reopened(), &mut stale, &mut deleter] {
        assert!(is_missing(handle.record().await));
        assert!(is_missing(handle.decide(0, Choice::Approve, "ops").await));
        assert!(is_missing(handle.cancel("ops").await));
        assert!(is_missing(handle.claim().await));
        assert!(is_missing(handle.delete().await));
        assert!(handle.rows().turns.is_empty());
    }
    assert_eq!(
        ledger.conversation("c").refresh().await.unwrap(),
        fresh.rows()
    );
}

#[tokio::test]
async fn a_worker_of_the_old_conversation_cannot_write_to_a_new_one_at_the_same_revision() {
    let (ledger, _) = shop().await;
    let mut worker = begun(&ledger, "c").await;
    let mut lease = worker.claim().await.unwrap().unwrap();
    let mut operator = ledger.conversation("c");
    operator.cancel("ops").await.unwrap();
    operator.delete().await.unwrap();
    let fresh = begun(&ledger, "c").await;

    lease
        .record_reply(refund(1), |_| Admission::Cleared(Effect::Transactional))
        .unwrap();
    assert!(matches!(
        lease.transact(0, pay(1)).await,
        Err(LedgerError::LeaseLost)
    ));
    assert_eq!(refunds(&ledger).await, 0);
    assert_eq!(
        ledger.conversation("c").refresh().await.unwrap(),
        fresh.rows()
    );
}

#[tokio::test]
async fn a_turn_that_begins_just_before_the_deletion_stops_it() {
    let store = store().await;
    let (ledger, _) = shop_in(Ledger::new(store.clone())).await;
    let mut sender = finished(&ledger, "c").await;
    let send = async move { sender.begin_turn("One more thing.").await };

    let late = ledger.clone().with_store(Interposed::at(0, &store, send));
    let deleted = late.conversation("c").delete().await;
    assert!(matches!(deleted, Err(LedgerError::TurnOpen)));
    assert_eq!(
        ledger.conversation("c").record().await.unwrap().turns.len(),
        3
    );
}

#[tokio::test]
async fn a_turn_that_begins_just_after_the_deletion_leaves_no_row() {
    let store = store().await;
    let (ledger, _) = shop_in(Ledger::new(store.clone())).await;
    let mut deleter = finished(&ledger, "c").await;
    let delete = async move { deleter.delete().await };

    let late = ledger.clone().with_store(Interposed::at(0, &store, delete));
    assert!(is_missing(
        late.conversation("c").begin_turn("One more thing.").await
    ));
    assert_eq!(row_counts(&ledger).await.iter().sum::<u64>(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn of_a_deletion_and_a_new_turn_that_race_exactly_one_wins() {
    let (ledger, _) = shop().await;
    for round in 0..20 {
        let id = format!("c{round}");
        let mut sender = finished(&ledger, &id).await;
        let mut deleter = sender.reopened();
        let sending = tokio::spawn(async move { sender.begin_turn("More.").await });
        let is_deleted = deleter.delete().await.is_ok();
        assert_ne!(sending.await.unwrap().is_ok(), is_deleted);

        let record = ledger.conversation(id).record().await.unwrap();
        assert_eq!(record.turns.len(), if is_deleted { 0 } else { 3 });
    }
}

#[tokio::test]
async fn the_sweep_of_overdue_turns_goes_on_past_one_that_is_deleted_meanwhile() {
    let store = store().await;
    let (ledger, clock) = shop_in(Ledger::new(store.clone())).await;
    let mut first = parked(&ledger, "a").await;
    parked(&ledger, "b").await;
    clock.advance(A_WEEK);
    let delete = async move {
        first.cancel("ops").await?;
        first.delete().await
    };
    let sweeper = ledger.with_store(Interposed::at(0, &store, delete));
    assert_eq!(sweeper.expire().await.unwrap(), 1);
}
