use dryturn_ledger::{Admission, Approval, Effect, Next, ToolOutcome};
use dryturn_trajectory::{CallStatus, Choice, Hold, Resolution};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn an_interrupted_call_is_in_doubt_until_a_person_settles_it() {
    for (resolution, next, status) in [
        (
            Resolution::Ran {
                result: json!("paid"),
            },
            Next::Reply,
            CallStatus::Ran,
        ),
        (Resolution::Retry, Next::Call(0), CallStatus::InDoubt),
        (Resolution::Abandon, Next::Reply, CallStatus::InDoubt),
    ] {
        let (ledger, clock) = shop().await;
        started(&ledger, Effect::AtMostOnce).await;
        clock.advance(PAST_THE_LEASE);
        let mut heir = ledger.conversation("c");
        assert_eq!(
            heir.claim().await.unwrap().unwrap().next().await.unwrap(),
            Next::Rest
        );

        clock.advance(A_WEEK * 100);
        assert_eq!(ledger.expire().await.unwrap(), 0);
        assert_eq!(
            heir.record().await.unwrap().trajectory.calls[0].hold,
            Some(Hold::InDoubt)
        );
        assert!(heir.decide(0, Choice::Approve, "ops").await.is_err());
        heir.decide(0, Choice::Resolve(resolution), "ops")
            .await
            .unwrap();
        assert_eq!(
            heir.claim().await.unwrap().unwrap().next().await.unwrap(),
            next
        );
        assert_eq!(
            heir.record().await.unwrap().trajectory.calls[0].status,
            status
        );
    }
}

#[tokio::test]
async fn an_idempotent_call_runs_again_and_counts_once() {
    let (ledger, clock) = shop().await;
    started(&ledger, Effect::Idempotent).await;
    clock.advance(PAST_THE_LEASE);
    let mut heir = ledger.conversation("c");
    let mut lease = heir.claim().await.unwrap().unwrap();
    lease.start(0, Effect::Idempotent).await.unwrap();
    lease
        .finish(0, ToolOutcome::Returned(json!("paid")))
        .await
        .unwrap();
    let rows = ledger.conversation("c").refresh().await.unwrap().clone();
    assert_eq!(rows.invocations[0].executions.len(), 2);
    assert_eq!(rows.record().trajectory.calls[0].times(), 1);
}

#[tokio::test]
async fn a_transactional_call_commits_with_its_result_or_not_at_all() {
    let (ledger, _) = shop().await;
    let mut conversation = begun(&ledger, "c").await;
    let policy = policy(Effect::Transactional, Approval::Never);
    let mut lease = conversation.claim().await.unwrap().unwrap();
    lease
        .record_reply(refund(1).and_call("refund", json!({})), |_| {
            Admission::Tool(&policy)
        })
        .unwrap();
    lease.transact(0, pay(1)).await.unwrap();
    let half_done = dryturn_ledger::Work::statements(
        "INSERT INTO refunds VALUES (2); INSERT INTO refunds VALUES (1)",
        json!({}),
    );
    lease.transact(1, half_done).await.unwrap();

    assert_eq!(refunds(&ledger).await, 1);
    let calls = ledger
        .conversation("c")
        .record()
        .await
        .unwrap()
        .trajectory
        .calls;
    let outcomes: Vec<_> = calls
        .iter()
        .map(|call| (call.status, call.times()))
        .collect();
    assert_eq!(outcomes, [(CallStatus::Ran, 1), (CallStatus::Failed, 0)]);
}

#[tokio::test]
async fn an_idempotent_call_with_no_outcome_is_tried_three_times() {
    let (ledger, _) = shop().await;
    let mut conversation = begun(&ledger, "c").await;
    let policy = policy(Effect::Idempotent, Approval::Never);
    let mut lease = conversation.claim().await.unwrap().unwrap();
    lease
        .record_reply(refund(1), |_| Admission::Tool(&policy))
        .unwrap();
    for next in [Next::Call(0), Next::Call(0), Next::Reply] {
        lease.start(0, Effect::Idempotent).await.unwrap();
        lease
            .finish(0, ToolOutcome::Unknown("it timed out".to_owned()))
            .await
            .unwrap();
        assert_eq!(lease.next().await.unwrap(), next);
    }
    let call = conversation
        .record()
        .await
        .unwrap()
        .trajectory
        .calls
        .remove(0);
    assert_eq!((call.status, call.times()), (CallStatus::Failed, 1));
}

#[tokio::test]
async fn a_refused_call_is_invalid_unless_it_may_have_acted() {
    let (ledger, clock) = shop().await;
    let policy = policy(Effect::Idempotent, Approval::Never);
    let mut first = begun(&ledger, "c").await;
    let mut lease = first.claim().await.unwrap().unwrap();
    lease
        .record_reply(refund(1).and_call("refund", json!({})), |_| {
            Admission::Tool(&policy)
        })
        .unwrap();
    lease.start(0, Effect::Idempotent).await.unwrap();
    clock.advance(PAST_THE_LEASE);
    let mut heir = ledger.conversation("c");
    let mut lease = heir.claim().await.unwrap().unwrap();
    for call in 0..2 {
        lease.commit().await.unwrap();
        lease.refuse(call, "the tool is gone".to_owned()).unwrap();
    }
    assert_eq!(lease.next().await.unwrap(), Next::Reply);
    let calls = ledger
        .conversation("c")
        .record()
        .await
        .unwrap()
        .trajectory
        .calls;
    assert_eq!(
        [calls[0].status, calls[1].status],
        [CallStatus::InDoubt, CallStatus::Invalid]
    );
}
