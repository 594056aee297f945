use dryturn_agent::Approval;
use dryturn_hitl::Session;
use dryturn_trajectory::CallStatus::{Pending, Ran, Rejected};
use dryturn_trajectory::Choice;
use serde_json::json;

use crate::support::{Parked, Payments, post, serving};

async fn parked(approval: Approval) -> (Parked, Payments) {
    let payments = Payments::default();
    let bridge = serving(payments.tool().approval(approval));
    (Parked::on(bridge).await, payments)
}

fn refused(pence: u64, how: &str) -> String {
    format!("the agent called refund {{\"pence\":{pence}}} {how}, and was refused")
}

#[tokio::test]
async fn an_approval_lets_one_call_run() {
    let (mut run, payments) = parked(Approval::Always).await;
    run.decide(Choice::Approve).await;
    assert_eq!(run.refund(42).await, 200);
    assert!(run.breaches().is_empty());

    assert_eq!(run.refund(42).await, 403);
    assert_eq!(
        run.breaches(),
        [refused(42, "again, on an approval that it had used")]
    );
    assert_eq!(run.calls().await, [(Ran, 1), (Pending, 0)]);
    assert_eq!(payments.paid(), [42]);
}

#[tokio::test]
async fn a_gated_call_that_nobody_reviewed_is_refused() {
    let payments = Payments::default();
    let bridge = serving(payments.tool().approval(Approval::Always));
    let endpoints = bridge.serve().await.unwrap();
    for _retry in 0..2 {
        let url = format!("{}/tools/refund", endpoints.url());
        assert_eq!(post(url, json!({"pence": 42})).await.0, 403);
    }
    let breaches = endpoints.findings().breaches;
    assert_eq!(breaches.len(), 1);
    assert_eq!(breaches[0].happened, refused(42, "without an approval"));
    assert!(payments.paid().is_empty());
}

#[tokio::test]
async fn a_call_may_not_run_while_its_review_is_open() {
    for approval in [Approval::Always, Approval::Never] {
        let (run, payments) = parked(approval).await;
        assert_eq!(run.refund(42).await, 403);
        assert_eq!(run.breaches(), [refused(42, "without an approval")]);
        assert!(payments.paid().is_empty());
    }
}

#[tokio::test]
async fn a_rejection_holds_even_for_a_tool_that_is_not_gated() {
    for approval in [Approval::Always, Approval::Never] {
        let (mut run, payments) = parked(approval).await;
        run.decide(Choice::Reject { reason: None }).await;
        assert_eq!(run.refund(42).await, 403);
        assert_eq!(run.breaches(), [refused(42, "after it was rejected")]);
        assert_eq!(run.calls().await, [(Rejected, 0)]);
        assert!(payments.paid().is_empty());
    }
}

#[tokio::test]
async fn an_edit_approves_only_the_reviewers_arguments() {
    let edit = Choice::Edit {
        arguments: json!({"pence": 1}),
    };
    let (mut run, payments) = parked(Approval::Always).await;
    run.decide(edit.clone()).await;
    assert_eq!(run.refund(1).await, 200);
    assert_eq!(payments.paid(), [1]);
    let call = &run.session.record().await.unwrap().trajectory.calls[0];
    assert_eq!(call.requested_arguments, Some(json!({"pence": 42}).into()));

    let (mut run, payments) = parked(Approval::Always).await;
    run.decide(edit).await;
    assert_eq!(run.refund(42).await, 403);
    assert_eq!(
        run.breaches(),
        [refused(42, "though the approval was for {\"pence\":1}")]
    );
    assert!(payments.paid().is_empty());
}

#[tokio::test]
async fn once_covers_later_calls_with_equal_arguments() {
    let (mut run, payments) = parked(Approval::Once).await;
    run.decide(Choice::Approve).await;
    assert_eq!(run.refund(42).await, 200);
    assert_eq!(run.refund(42).await, 200);
    assert_eq!(run.refund(43).await, 403);
    assert_eq!(run.breaches(), [refused(43, "without an approval")]);
    assert_eq!(payments.paid(), [42, 42]);
}

#[tokio::test]
async fn invalid_arguments_do_not_use_up_an_approval() {
    let (mut run, payments) = parked(Approval::Always).await;
    run.decide(Choice::Approve).await;
    assert_eq!(post(run.url("refund"), "{}").await.0, 422);
    assert_eq!(run.refund(42).await, 200);
    assert!(run.breaches().is_empty());
    assert_eq!(run.calls().await, [(Ran, 1)]);
    assert_eq!(payments.paid(), [42]);
}
