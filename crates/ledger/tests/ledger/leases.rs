use std::time::Duration;

use dryturn_ledger::{Admission, Approval, Effect, LedgerError, Next, ToolOutcome};
use dryturn_trajectory::CallStatus;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_live_call_is_not_taken_for_a_crashed_one() {
    let (ledger, _) = shop().await;
    started(&ledger, Effect::AtMostOnce).await;
    assert!(matches!(
        ledger.conversation("c").claim().await,
        Err(LedgerError::Held { .. })
    ));
    assert!(ledger.runnable(9).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_worker_that_lost_its_turn_cannot_write_to_it() {
    let (ledger, clock) = shop().await;
    let policy = policy(Effect::Transactional, Approval::Never);
    let mut slow = begun(&ledger, "c").await;
    let mut stale = slow.claim().await.unwrap().unwrap();
    stale.next().await.unwrap();
    clock.advance(PAST_THE_LEASE);
    ledger
        .conversation("c")
        .claim()
        .await
        .unwrap()
        .unwrap()
        .next()
        .await
        .unwrap();

    stale
        .record_reply(refund(1), |_| Admission::Tool(&policy))
        .unwrap();
    assert!(matches!(
        stale.transact(0, pay(1)).await,
        Err(LedgerError::LeaseLost)
    ));
    assert_eq!(refunds(&ledger).await, 0);
    assert!(slow.refresh().await.unwrap().steps.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_slow_call_keeps_its_lease() {
    let (ledger, clock) = shop_in(dryturn_ledger::Ledger::in_memory().unwrap()).await;
    let mut conversation = begun(&ledger, "c").await;
    let mut lease = conversation.claim().await.unwrap().unwrap();
    lease.next().await.unwrap();
    let slow = async {
        for _ in 0..80 {
            clock.advance(Duration::from_secs(1));
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        ledger.conversation("c").claim().await.err()
    };
    assert!(matches!(
        lease.keep_while(slow).await,
        Ok(Some(LedgerError::Held { .. }))
    ));
}

#[tokio::test]
async fn a_canceled_turn_keeps_the_running_result_and_starts_nothing_more() {
    let (ledger, _) = shop().await;
    let policy = policy(Effect::AtMostOnce, Approval::Never);
    let mut conversation = begun(&ledger, "c").await;
    let mut lease = conversation.claim().await.unwrap().unwrap();
    lease
        .record_reply(refund(1).and_call("refund", json!({})), |_| {
            Admission::Tool(&policy)
        })
        .unwrap();
    lease.start(0, Effect::AtMostOnce).await.unwrap();

    ledger.conversation("c").cancel("ops").await.unwrap();
    lease
        .finish(0, ToolOutcome::Returned(json!("paid")))
        .await
        .unwrap();
    assert_eq!(lease.next().await.unwrap(), Next::Rest);
    let record = ledger.conversation("c").record().await.unwrap();
    let statuses: Vec<_> = record
        .trajectory
        .calls
        .iter()
        .map(|call| call.status)
        .collect();
    assert_eq!(statuses, [CallStatus::Ran, CallStatus::Pending]);
    assert!(record.ending().contains("canceled"));
}

#[tokio::test]
async fn one_turn_is_open_at_a_time() {
    let (ledger, _) = shop().await;
    let mut conversation = parked(&ledger, "c").await;
    let refused = conversation.begin_turn("Hello?").await.unwrap_err();
    assert_eq!(
        refused.to_string(),
        "a new turn cannot begin: the last one is parked"
    );
    conversation.cancel("ops").await.unwrap();
    conversation.begin_turn("Hello?").await.unwrap();
}

#[tokio::test]
async fn a_lease_is_renewed_only_once_half_of_it_has_gone() {
    let (ledger, clock) = shop().await;
    let mut own = ledger.conversation("c").with_metadata(json!({"tenant": 7}));
    own.begin_own_turn("Refund me.").await.unwrap();
    assert!(matches!(
        ledger.conversation("c").claim().await,
        Err(LedgerError::Held { .. })
    ));
    for (seconds, commits) in [(14, 1), (1, 2)] {
        clock.advance(Duration::from_secs(seconds));
        let mut lease = own.claim().await.unwrap().unwrap();
        assert_eq!(
            (lease.next().await.unwrap(), lease.conversation()),
            (Next::Reply, "c")
        );
        assert_eq!(lease.rows().turns[0].revision, commits);
    }
    clock.advance(ledger.lease());
    let mut heir = ledger.conversation("c");
    let lease = heir.claim().await.unwrap().unwrap();
    assert_eq!(
        lease.rows().header.as_ref().unwrap().metadata,
        json!({"tenant": 7})
    );
}

#[tokio::test]
async fn a_worker_whose_call_was_taken_over_cannot_finish_it() {
    let (ledger, clock) = shop().await;
    let policy = policy(Effect::Idempotent, Approval::Never);
    let (mut slow, mut heir) = (begun(&ledger, "c").await, ledger.conversation("c"));
    let mut stale = slow.claim().await.unwrap().unwrap();
    stale
        .record_reply(refund(1), |_| Admission::Tool(&policy))
        .unwrap();
    assert!(
        stale
            .finish(0, ToolOutcome::Returned(json!("never started")))
            .await
            .is_err()
    );
    stale.start(0, Effect::Idempotent).await.unwrap();
    clock.advance(PAST_THE_LEASE);
    heir.claim()
        .await
        .unwrap()
        .unwrap()
        .start(0, Effect::Idempotent)
        .await
        .unwrap();

    let late = stale.finish(0, ToolOutcome::Returned(json!("late"))).await;
    assert!(matches!(late, Err(LedgerError::LeaseLost)));
    assert_eq!(
        heir.record().await.unwrap().trajectory.calls[0].status,
        CallStatus::InDoubt
    );
}

#[tokio::test]
async fn a_worker_releases_its_own_lease_and_no_other() {
    let (ledger, clock) = shop().await;
    let first = started(&ledger, Effect::Idempotent).await;
    assert!(first.release().unwrap().await.unwrap());
    let mut second = ledger.conversation("c");
    second
        .claim()
        .await
        .unwrap()
        .unwrap()
        .commit()
        .await
        .unwrap();
    assert!(!first.release().unwrap().await.unwrap());
    clock.advance(Duration::from_secs(1));
    assert!(matches!(
        ledger.conversation("c").claim().await,
        Err(LedgerError::Held { .. })
    ));
    assert!(parked(&ledger, "at rest").await.release().is_none());
}
